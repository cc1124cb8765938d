"""From a camera, file or folder to sampled frames."""
