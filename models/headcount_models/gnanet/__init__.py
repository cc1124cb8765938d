"""GNANet (Li et al., 2022). `config`, `sampling`, `peaks` and `inputs` need no torch."""
