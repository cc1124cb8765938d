"""GNANet (Li et al., 2022)."""
