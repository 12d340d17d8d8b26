"""What training is made of: phases, sweeps over batches, and checkpoints."""
