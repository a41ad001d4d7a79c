"""Which size of patch the data has room for, and whether its items are patches already."""

from collections.abc import Sequence

from ufldl_core.data.sampling.clips import find_clips, pan_across
from ufldl_core.data.stacks import Stack
from ufldl_core.errors import DataError, SettingError
from ufldl_core.settings import Settings

_LARGEST_READY_CUT = 24  # larger items are images, unless the user says otherwise
_LONGEST_READY_CUT = 16  # frames


def fit_frames(
    stacks: Sequence[Stack], samples: bool, settings: Settings, notes: list[str]
) -> tuple[Sequence[Stack], Settings]:
    """The clips, and a number of frames that fits. `samples` are the sample photographs."""
    if settings.frames == 1:
        return stacks, settings
    if stacks[0].vectors:
        return stacks, settings.adapted("frames", 1, "the items are plain vectors", notes)
    if samples:
        notes.append("The sample photographs are stills, so the clips are slow pans across them.")
        side = int(settings.patch_size * settings.downscale)
        return pan_across(stacks, side, settings.frames), settings
    clips = find_clips(stacks)
    longest = max(clip.count for clip in clips)
    frames, reason = min(settings.frames, longest), f"the longest clip has {longest} frames"
    if longest == 1:
        reason = "the pictures are stills: frames lie in one file, or in numbered files of one size"
    elif len(clips) > 1 and not settings.is_user_set("frames"):
        small = all(max(clip.shape[:2]) <= _LARGEST_READY_CUT for clip in clips)
        if small and longest <= _LONGEST_READY_CUT and {c.count for c in clips} == {longest}:
            frames, reason = longest, f"the items are ready-cut patches of {longest} frames"
    return clips, settings.adapted("frames", frames, reason, notes, use=f"at most {longest}")


def fit_patch_size(
    stacks: Sequence[Stack], name: str, settings: Settings, border: int, notes: list[str]
) -> tuple[Settings, bool]:
    """The settings with a patch size that fits, and whether the items are patches already."""
    if any(stack.vectors for stack in stacks):
        if len({stack.sample_shape for stack in stacks}) > 1:
            raise DataError(f"The vectors in {name} differ in length. Save them at one length.")
        return settings.adapted("downscale", 1.0, "the items are plain vectors", notes), True
    sizes = {stack.size(settings.downscale) for stack in stacks if stack.count >= settings.frames}
    height, width = max(sizes, key=min)
    side = min(height, width)
    described = f"{height} x {width}" + (" after downscaling" if settings.downscale > 1 else "")
    whole_clips = settings.frames == 1 or {stack.count for stack in stacks} == {settings.frames}
    if len(sizes) == 1 and height == width >= 2 and whole_clips:
        small = side <= _LARGEST_READY_CUT and sum(s.count for s in stacks) > settings.frames
        if small and not settings.is_user_set("patch_size"):
            reason = f"the items are ready-cut patches of {described}"
            settings = settings.adapted("patch_size", side, reason, notes)
        if settings.patch_size == side:
            return settings, True

    room = side - 2 * border
    reason = f"the {'largest image is' if len(sizes) > 1 else 'items are'} {described}"
    if border:
        reason += f", less a border of {border}"
    if room < 2 and settings.downscale > 1:
        raise SettingError(f"No patch fits: {reason}. Use a smaller --downscale.", "downscale")
    if room < 2:
        raise DataError(f"No patch fits in {name}: {reason}. Use larger images.")
    fitted = min(settings.patch_size, room)
    settings = settings.adapted("patch_size", fitted, reason, notes, use=f"at most {room}")
    return settings, whole_clips and sizes == {(fitted, fitted)}
