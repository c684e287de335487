"""Finding the printed characters of a page."""

import cv2
import numpy as np


def character_boxes(grey: np.ndarray) -> np.ndarray:
    """N×4: left, top, width and height of the marks that have a letter's size and proportions, and are darker than
    their ground or, on a dark page, lighter."""
    grey = 255 - grey if np.median(grey[::4, ::4]) < 90 else grey
    ink = cv2.adaptiveThreshold(grey, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 31, 22)
    ink = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((3, 1)))  # thermal print breaks up
    boxes = cv2.connectedComponentsWithStats(ink)[2][1:, :4]
    widths, heights = boxes[:, 2], boxes[:, 3]
    lettered = (heights > 6) & (widths > 0.25 * heights) & (widths < 1.3 * heights)
    usual = np.median(heights[lettered]) if lettered.any() else 0
    return boxes[lettered & (heights > 0.75 * usual) & (heights < 2.5 * usual)]
