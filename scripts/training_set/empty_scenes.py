"""Lists the pictures that show nobody, in parts for training, validation and testing."""

import numpy as np

from headcount_models.data.labels import number_order, pictures_in
from scripts.training_set import voc, yolo
from scripts.training_set.body_sets import is_cctv_test, is_cctv_validation

# The samples that may show a person or a likeness of one, by class. Model-labelled.
IMAGENET_WITH_PEOPLE = """
4 147 158 163 171 183 199 203 204 217 220 229 240 243 252 254 255 257 266 354 389 391 394 395 396
399 400 405 406 411 416 417 422 430 432 433 439 444 445 450 452 456 457 459 461 466 468 470 472 475
476 477 484 486 490 496 498 499 501 509 515 516 518 522 523 524 527 536 537 543 547 552 554 556 558
560 561 562 566 568 569 571 573 575 576 578 582 585 587 594 601 602 603 611 612 614 615 617 620 625
627 628 633 634 639 641 642 643 644 645 651 652 655 665 667 668 669 670 671 690 691 693 697 699 700
701 702 713 715 724 727 732 734 735 736 739 743 744 746 751 754 757 762 775 776 779 791 792 793 795
796 797 801 802 803 808 814 819 820 829 830 834 839 841 842 853 854 856 862 865 870 871 872 873 874
875 876 879 880 882 887 890 891 903 906 913 914 916 917 921 936 961 977 981 982 983
"""
# The CCTV stills for training that are filed as empty and show somebody. Model-labelled.
CCTV_WITH_PEOPLE = (17, 21, 138, 201, 219, 230, 238, 263)
# VOC's photos in which somebody small or in a vehicle has no box. Model-labelled.
VOC_WITH_PEOPLE = """
375 505 636 1422 2106 3326 3384 3563 3730 4184 5112 5633 6500 7529 7792 8227 8622 8715 9217
"""
GROCERY_STEP = 14


def cctv(sources, part):
    folder = sources / "Human-Detection-Dataset-" / "human detection dataset" / "0"
    numbered = {int(path.stem): path for path in sorted(pictures_in(folder), key=number_order)}
    return [
        path
        for number, path in numbered.items()
        if number not in CCTV_WITH_PEOPLE
        and part == _part(is_cctv_test(number), is_cctv_validation(number))
    ]


def things_and_animals(sources, part):
    samples = enumerate(sorted((sources / "imagenet-sample-images").glob("*.JPEG")))
    return [
        path
        for number, path in samples
        if str(number) not in IMAGENET_WITH_PEOPLE.split() and part == _numbered_part(number)
    ]


def rooms(sources, part):
    paths = pictures_in(sources / "Houses-dataset")
    return [path for path in paths if part == _numbered_part(int(path.name.partition("_")[0]))]


def photos(sources, part):
    """VOC's animals, vehicles and furniture. None is for testing."""
    return [
        path
        for path, bodies in voc.photos(sources).items()
        if not len(bodies)
        and str(int(path.stem)) not in VOC_WITH_PEOPLE.split()
        and part == _part(False, voc.is_validation(path))
    ]


def others(sources):
    """Shelves, fruit, and COCO's pictures without a person. All are for training."""
    coco = yolo.pictures(sources / "coco128_yolo" / "object_detection")
    groceries = pictures_in(sources / "GroceryStoreDataset" / "dataset" / "train")
    empty = [path for path in coco if not len(yolo.boxes(path, np.ones(2)))]
    return empty + groceries[::GROCERY_STEP]


def for_training(sources):
    kinds = (cctv, things_and_animals, rooms)
    return [path for kind in kinds for path in kind(sources, "train")] + others(sources)


def _numbered_part(number):
    return _part(number % 8 == 0, number % 32 == 4)


def _part(is_test, is_validation):
    return "test" if is_test else "validation" if is_validation else "train"
