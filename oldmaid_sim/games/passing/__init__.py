"""The passing games, My Ship Sails and Ochse, leg dich! `family` ties their parts together."""
