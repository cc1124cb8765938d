rtspAddress: 0.0.0.0:8554
rtspTransports: [tcp]
rtmp: false
hls: false
webrtc: false
srt: false
paths:
  demo:
