"""Adding, fetching, making and importing packs. None of this runs any of a pack's code."""
