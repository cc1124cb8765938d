"""Sends the bundled clip to the RTSP address that it is given, in real time and for ever."""

import itertools
import sys
import time

import av

from headcount.bundled import SAMPLE_CLIP

with av.open(sys.argv[1], "w", "rtsp", options={"rtsp_transport": "tcp"}) as camera:
    with av.open(SAMPLE_CLIP) as clip:
        stream = camera.add_stream_from_template(clip.streams.video[0])
        length = clip.streams.video[0].duration
    start_s = time.monotonic()
    for lap in itertools.count():
        with av.open(SAMPLE_CLIP) as clip:
            for packet in clip.demux(video=0):
                if packet.size:
                    packet.pts += lap * length
                    packet.dts += lap * length
                    time.sleep(max(start_s + packet.dts * packet.time_base - time.monotonic(), 0))
                    packet.stream = stream
                    camera.mux(packet)
