"""Cohorts in memory: graphs, participants and regions."""
