"""Makes a training set of things that a model takes for heads, from pictures without people.

python scripts/look_alikes.py CAMVID IMAGENET_SAMPLES OUT [--model PATH]

OUT/train and OUT/test share no source picture. Each holds sheets of patches, and a label file that
gives them no heads.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

from headcount.inference.loading import load_model

PATCH_PX = 160
SHEET_PATCHES = 4
PATCHES_PER_PICTURE = 3
MIN_SCORE = 0.12
CAMVID_PEOPLE = (9, 10)
CAMVID_SIDES_PX = (480, 768)
IMAGENET_SIDES_PX = (160, 280, 500)
# The classes before this one are animals.
FIRST_THING = 398
# The classes whose sample may show a person or a likeness of one. Model-labelled.
WITH_PEOPLE = """
399 400 405 406 411 416 417 422 430 432 433 439 444 445 450 452 456 457 459 461 466 468 470 472 475
476 477 484 490 496 498 499 501 509 515 516 518 522 523 524 527 536 537 543 552 554 556 558 560 561
562 566 568 569 571 573 575 576 578 582 585 587 594 601 602 603 611 612 614 615 617 620 625 627 628
633 634 639 641 642 643 644 645 652 655 665 667 668 669 670 671 690 691 693 697 699 700 701 702 713
715 724 727 732 734 735 736 739 743 744 746 751 754 757 762 775 776 779 791 792 793 795 796 797 801
802 803 808 814 819 820 829 830 834 839 841 842 853 854 856 862 865 870 871 872 873 874 875 876 879
880 882 887 890 891 903 906 913 914 916 917 921 936 961 977 981 982 983
"""


def sources(camvid, imagenet):
    """Yield (part, picture, mask of people, sides to scale it to)."""
    for split in ("train", "test", "val"):
        for path in sorted((camvid / split).glob("*.png"))[:: 6 if split == "val" else 2]:
            classes = cv2.imread(camvid / f"{split}annot" / path.name, cv2.IMREAD_GRAYSCALE)
            people = np.isin(classes, CAMVID_PEOPLE).astype(np.uint8)
            yield "test" if split == "val" else "train", cv2.imread(path), people, CAMVID_SIDES_PX
    for number, path in enumerate(sorted(imagenet.glob("*.JPEG"))):
        if number >= FIRST_THING and str(number) not in WITH_PEOPLE.split():
            picture = cv2.imread(path)
            nobody = np.zeros(picture.shape[:2], np.uint8)
            yield "train" if number % 8 else "test", picture, nobody, IMAGENET_SIDES_PX


def patches(backend, picture, people, side_px):
    """Yield the surroundings of the strongest false heads."""
    size = tuple(round(side * side_px / max(picture.shape)) for side in picture.shape[1::-1])
    picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    people = cv2.resize(people, size, interpolation=cv2.INTER_NEAREST)
    heads = backend.locate([backend.encode(picture[..., ::-1])] * 3, size, MIN_SCORE)
    taken = []
    for xy in heads.xy:
        left, top = (xy - PATCH_PX / 2).clip(0, np.subtract(size, PATCH_PX).clip(0)).astype(int)
        window = np.s_[top : top + PATCH_PX, left : left + PATCH_PX]
        if people[window].any() or any(abs(xy - other).max() < PATCH_PX / 2 for other in taken):
            continue
        below, beside = np.subtract(PATCH_PX, people[window].shape)
        yield cv2.copyMakeBorder(picture[window], 0, below, 0, beside, cv2.BORDER_REFLECT)
        taken.append(xy)
        if len(taken) == PATCHES_PER_PICTURE:
            return


def write_sheets(found, folder):
    folder.mkdir(parents=True)
    count = len(found) // SHEET_PATCHES**2
    order = np.random.default_rng(0).permutation(len(found))[: count * SHEET_PATCHES**2]
    rows = ["frame,x,y"]
    for number, sheet in enumerate(order.reshape(count, SHEET_PATCHES, SHEET_PATCHES)):
        picture = np.vstack([np.hstack([found[index] for index in row]) for row in sheet])
        cv2.imwrite(folder / f"sheet-{number}.jpg", picture)
        rows.append(f"sheet-{number}.jpg,,")
    (folder / "heads.csv").write_text("\n".join(rows))
    print(f"{folder}: {count} sheets")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("camvid", type=Path, help="as SegNet's tutorial lays it out")
    parser.add_argument("imagenet", type=Path, help="one picture of each class")
    parser.add_argument("out", type=Path)
    parser.add_argument("--model", default="default")
    options = parser.parse_args()
    backend = load_model(options.model, "auto").backend
    found = {"train": [], "test": []}
    for part, picture, people, sides_px in sources(options.camvid, options.imagenet):
        for side_px in sides_px:
            found[part] += patches(backend, picture, people, side_px)
    for part, each in found.items():
        write_sheets(each, options.out / part)


if __name__ == "__main__":
    main()
