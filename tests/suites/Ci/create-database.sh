#!/bin/sh
# Makes an empty database. The server outlives the run, so the database may already exist.
exec docker compose --project-name shop exec -T postgres psql --username postgres --quiet \
    --command "drop database if exists $1" --command "create database $1"
