services:
  postgres:
    image: postgres:15
    environment:
      POSTGRES_PASSWORD: test
    ports:
      - 127.0.0.1::5432
