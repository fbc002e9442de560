from oldmaid_sim.cli import console

console()
