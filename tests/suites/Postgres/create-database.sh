#!/bin/sh
# Gives the lane an empty database. It runs again after a restart, so the database may already exist.
exec docker exec "bobcat-$BOBCAT_RUN_ID-postgres" psql --username postgres --quiet \
    --command "drop database if exists orders_$BOBCAT_LANE" --command "create database orders_$BOBCAT_LANE"
