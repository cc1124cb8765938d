# The service's config file under Compose. See docs/commands.md.
version: 1
cameras:
  - id: demo
    name: Sample clip
    url: rtsp://demo-camera:8554/demo
    group: campus
    # A guess at the scene's size.
    floor:
      points: [[0.2, 0.35], [0.9, 0.35], [0.95, 0.9], [0.05, 0.9]]
      distances_m: [16, 18, 11, 18, 22]
    zones:
      - id: crossroads
        anchor: foot
        points: [[0.1, 0.3], [0.95, 0.3], [0.95, 0.9], [0.1, 0.9]]
    lines:
      - {id: middle, points: [[0.5, 0.05], [0.5, 0.95]]}
    alerts:
      - {id: crowded, zone: crossroads, above: 5, for_s: 2}
areas:
  - id: campus
    zones: [{camera: demo, zone: crossroads}]
    doors: [{camera: demo, line: middle}]
