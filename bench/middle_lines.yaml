lines:
  - {id: vertical, anchor: foot, points: [[0.5, 0], [0.5, 1]]}
  - {id: horizontal, anchor: foot, points: [[0, 0.5], [1, 0.5]]}
