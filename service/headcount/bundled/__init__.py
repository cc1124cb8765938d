"""The files that ship in the wheel."""

from pathlib import Path

SAMPLE_CLIP = Path(__file__).with_name("sample.mp4")
# Three crops of the sample, 0.2 s apart, one below the other. Model folders store what they find
# in it, so it must never change.
REFERENCE_CLIP = Path(__file__).with_name("reference.jpg")
MODELS = Path(__file__).with_name("models")
VERIFIER = Path(__file__).with_name("verifier.onnx")
DEFAULT_MODELS = {
    "gnanet": "gnanet-compact-3",
    "reid": "mmf-compact-1",
    "acsiam": "acsiam-compact-1",
    "macn": "macn-compact-1",
}
