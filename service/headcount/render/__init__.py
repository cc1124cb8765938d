"""Makes pictures to look at: drawing, blurring, JPEG and video."""
