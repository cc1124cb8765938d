"""Records a running camera, and scores its count against a tally of that recording."""
