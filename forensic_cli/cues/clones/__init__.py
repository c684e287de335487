"""The copy-move matcher: propose a move, align it, find its region, then ask whether the grain was copied too."""
