"""Neural networks that redraw photos, so that the synthesiser can imitate generative fills."""
