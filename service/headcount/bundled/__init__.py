"""The files that ship in the wheel."""

from pathlib import Path

SAMPLE_CLIP = Path(__file__).with_name("sample.mp4")
MODELS = Path(__file__).with_name("models")
DEFAULT_MODEL = "gnanet-compact-1"
