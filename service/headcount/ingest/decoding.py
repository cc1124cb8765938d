"""Decodes an open source's video track, passing over what is damaged."""

import math
import time
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import TypeAlias

import av
from av.container import InputContainer
from av.format import Flags

from headcount.ingest import ffmpeg_log
from headcount.ingest.causes import NO_VIDEO
from headcount.ingest.corruption import CorruptionDetector
from headcount.ingest.damage import DamageTracker
from headcount.ingest.downloads import await_packet
from headcount.ingest.frames import DECODER_OPTIONS, Decoded, Display, check_pixels
from headcount.ingest.nvdec import on_host
from headcount.ingest.opening import IMAGE_FORMATS
from headcount.ingest.sampling import Timeline, without_strays
from headcount.ingest.skipping import PacketSkipper
from headcount.stages import timed
from headcount_models.cores import usable_cores
from headcount_models.errors import HeadcountError

Packet: TypeAlias = "av.Packet[av.stream.Stream]"

ASSUMED_FPS = 25.0
# FFmpeg advises against more, and by itself knows nothing of a container's CPU limit.
_MAX_THREADS = 16
_RATELESS_CODECS = ("mjpeg",)


class VideoTrack:
    """The first video track of a container.

    Attributes:
        damaged: How many packets or pictures were unreadable so far.
        out_of_memory: Whether any was for want of memory.
        read_until_s: How far into the source the packets of any track have reached.
    """

    def __init__(
        self, container: InputContainer, on_damage: Callable[[], None] = lambda: None
    ) -> None:
        cover = av.stream.Disposition.attached_pic
        videos = [stream for stream in container.streams.video if not stream.disposition & cover]
        if not videos:
            raise HeadcountError(NO_VIDEO)
        _refuse_tiles(container)
        self.container, self.stream = container, videos[0]
        decoder = self.stream.codec_context
        if decoder is None:
            raise HeadcountError("the video is in a codec that cannot be decoded")
        check_pixels(decoder.width, decoder.height)
        if not decoder.width:
            # It may be too large to have been probed.
            ffmpeg_log.listen()
            ffmpeg_log.take_refused_size()
        decoder.options = dict(DECODER_OPTIONS)
        decoder.thread_count = min(usable_cores(), _MAX_THREADS)
        self._declared_size = decoder.width, decoder.height
        self._displays: dict[tuple[int, int], Display] = {}
        self._on_damage = on_damage
        self.damaged, self.out_of_memory = 0, False
        self.read_until_s = 0.0

    @property
    def is_image(self) -> bool:
        return self.container.format.name in IMAGE_FORMATS

    @property
    def duration_s(self) -> float | None:
        """The length that the source declares. A stream declares none."""
        if self.container.format.name == "avi" and self.stream.frames and self.stream.time_base:
            # FFmpeg shortens an AVI's duration to fit the file, and leaves its frame count.
            return float(self.stream.frames * self.stream.time_base)
        return self.container.duration / av.time_base if self.container.duration else None

    @property
    def rate(self) -> float | None:
        """The frames a second that the source states, if it does."""
        if self._is_unstamped or self.is_image:
            # The stream's own figures would be FFmpeg's default of 25.
            has_own = self.stream.codec_context.name not in _RATELESS_CODECS and not self.is_image
            rate = self.stream.codec_context.framerate if has_own else None
        else:
            rate = self.stream.average_rate or self.stream.guessed_rate
        return float(rate) if rate else None

    @property
    def is_untimed(self) -> bool:
        """It has neither timestamps nor a rate."""
        return (self._is_unstamped or self.is_image) and not self.rate

    @property
    def _is_unstamped(self) -> bool:
        return Flags.no_timestamps in Flags(self.container.format.flags)

    def frames(
        self,
        *,
        live: bool,
        keep_patched: bool = False,
        max_step_s: float = math.inf,
        untimed_fps: float = ASSUMED_FPS,
        on_packet: Callable[[bool], None] = lambda is_video: None,
        skipping: PacketSkipper | None = None,
    ) -> Iterator[Decoded]:
        """Yield the pictures. A failure to read on is raised as FFmpeg's error.

        Args:
            live: Check the timestamps against the clock, and note each arrival.
            keep_patched: Also yield pictures whose missing parts the decoder made up, and those
                predicted from them.
            max_step_s: Unless `live`, a timestamp this far after the last one is not believed.
            untimed_fps: Unless `live`, the rate of a source that `is_untimed`.
            on_packet: Hears of each packet, and whether it is of this track.
            skipping: Leaves out packets, and knows how long a live picture has waited.
        """
        timeline = Timeline(1 / (self.rate or untimed_fps), max_step_s)
        # As an attribute, it would make a cycle that keeps the decoder's pictures after the end.
        damage = None if keep_patched else self._watch_for_damage()
        # For such formats, MJPEG over HTTP among them, FFmpeg makes up 25 frames a second.
        made_up = self.is_untimed or (live and self._is_unstamped)
        packets = self._packets(on_packet)
        if skipping and damage:
            pictures = self._chosen_pictures(packets, damage, skipping, stamped=not made_up)
        else:
            pictures = (picture for each in packets for picture in self._decode(each, damage))
        pictures = self._to_the_end(pictures, damage)
        stamped = ((each, None if made_up else self._stamp_s(each)) for each in pictures)
        # Only a file can be read ahead. On a stream, the clock tells a stray stamp.
        for position, (stored, stamp_s) in enumerate(
            stamped if damage else without_strays(stamped)
        ):
            came_s = skipping.backlog.arrival_s(stamp_s) if skipping else time.monotonic()
            pts_s = timeline.place(stamp_s, came_s if live else None)
            if damage and not damage.is_sound(stored):
                continue
            if stored.is_corrupt:
                self._note_damage()
            if skipping:
                skipping.note_picture(stamp_s, came_s)
            if live:
                arrival_s = time.time() - (time.monotonic() - came_s)
                yield Decoded(stored, self._display(stored), pts_s, arrival_s=arrival_s)
            else:
                yield Decoded(stored, self._display(stored), pts_s, source_frame=position)

    def _watch_for_damage(self) -> DamageTracker:
        if self.stream.codec_context.name != "hevc":
            return DamageTracker(self._note_damage, None)
        # Pictures whose reference is lost would otherwise vanish uncounted.
        self.stream.codec_context.options["flags"] = "+output_corrupt"
        return DamageTracker(self._note_damage, CorruptionDetector())

    def _stamp_s(self, stored: "av.VideoFrame | Packet") -> float | None:
        # AVI stores the order of decoding alone, which B-frames make differ from that of display.
        stamp = stored.dts if self.container.format.name == "avi" else stored.pts
        return None if stamp is None or not stored.time_base else float(stamp * stored.time_base)

    def _packets(self, on_packet: Callable[[bool], None]) -> Iterator[Packet]:
        await_packet()
        for packet in self.container.demux():
            is_video = packet.stream_index == self.stream.index
            if packet.size:
                on_packet(is_video)
                self._note_reach(packet)
                if is_video:
                    yield packet
                await_packet()

    def _chosen_pictures(
        self,
        packets: Iterator[Packet],
        damage: DamageTracker,
        skipping: PacketSkipper,
        *,
        stamped: bool,
    ) -> Iterator[av.VideoFrame]:
        decoder, skipped, done_s = self.stream.codec_context, False, time.monotonic()
        for packet in packets:
            stamp_s, now_s = self._stamp_s(packet) if stamped else None, time.monotonic()
            skips = skipping.passes_over(stamp_s, now_s, now_s - done_s, key=packet.is_keyframe)
            if skips and not skipped:
                yield from self._decode(None, damage)
                decoder.flush_buffers()
                damage.note_skip()
            alone = decoder.name == "mjpeg"
            if skips or (alone and skipping.is_unwanted(stamp_s, now_s, in_order=True)):
                ffmpeg_log.take_loss()
            else:
                # HEVC's mark of an unreferenced picture holds only within its own temporal layer.
                if decoder.name == "h264" and stamp_s is not None:
                    unwanted = skipping.is_unwanted(stamp_s, now_s, in_order=False)
                    decoder.skip_frame = "NONREF" if unwanted else "DEFAULT"
                yield from self._decode(packet, damage)
            skipped, done_s = skips, time.monotonic()
            skipping.rest(done_s)

    def _to_the_end(
        self, pictures: Iterator[av.VideoFrame], damage: DamageTracker | None
    ) -> Iterator[av.VideoFrame]:
        """Add those that the decoder still holds when reading ends or fails."""
        try:
            yield from pictures
        except av.FFmpegError:
            yield from self._decode(None, damage)
            raise
        yield from self._decode(None, damage)

    def _decode(self, packet: "Packet | None", damage: DamageTracker | None) -> list[av.VideoFrame]:
        if damage and packet is not None:
            damage.note_packet(packet, after_loss=ffmpeg_log.take_loss())
        try:
            with timed("decode"):
                pictures = self.stream.codec_context.decode(packet)
        except av.FFmpegError as error:
            self.out_of_memory |= isinstance(error, MemoryError)
            if damage:
                damage.note_undecodable()
            else:
                self._note_damage()
            return []
        for picture in pictures:
            picture.time_base = self.stream.time_base or Fraction(1)
        return pictures

    def _note_reach(self, packet: "Packet") -> None:
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is not None and packet.time_base:
            end_s = float((stamp + (packet.duration or 0)) * packet.time_base)
            self.read_until_s = max(self.read_until_s, end_s)

    def _note_damage(self) -> None:
        self.damaged += 1
        self._on_damage()

    def _display(self, stored: av.VideoFrame) -> Display:
        size = stored.width, stored.height
        if size not in self._displays:
            # The container's word on pixel shape holds only for the size that it declares.
            owner = self.stream if size == self._declared_size else self.stream.codec_context
            self._displays = {size: Display.of(on_host(stored), owner.sample_aspect_ratio)}
        return self._displays[size]


def _refuse_tiles(container: InputContainer) -> None:
    """Each tile is a track of its own, and PyAV does not tell where it belongs."""
    is_heif = "mif1" in container.metadata.get("compatible_brands", "")
    tile = av.stream.Disposition.dependent
    if is_heif and any(stream.disposition & tile for stream in container.streams.video):
        raise HeadcountError(
            "a HEIC or AVIF picture that is stored in tiles cannot be read; save it as JPEG or PNG"
        )
