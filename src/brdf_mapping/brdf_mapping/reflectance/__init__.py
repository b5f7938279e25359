"""From the samples to the patches that lack the ground's hot spot, and to the ground that is clear."""
