"""Labelled pictures: readers for published layouts, and training crops made from them."""
