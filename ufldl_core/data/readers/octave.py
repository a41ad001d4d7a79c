def is_octave_text(head):
    return False
