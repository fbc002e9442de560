"""The passing games, My Ship Sails and Ochse, leg dich! Start from `game`."""
