import re

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from tabduel.reporting.drawing import colour_bands
from tabduel.reporting.why_charts import surface_figure
from tabduel.store.state import Surfaces


@given(st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=20))
def test_each_value_lies_in_the_band_that_its_colour_stands_for(values):
    bands, colours = colour_bands(pd.Series(values))
    assert len(set(colours.values())) == len(colours)
    for value, band in zip(values, bands, strict=True):
        low, high = map(float, band.replace("−", "-").replace(",", "").split(" to "))
        slack = 1e-6 * (high - low)
        assert low - slack <= value <= high + slack


def test_a_panel_fits_a_phone_and_keeps_users_text_as_text():
    levels = ["<b>'] + 1", 'a "very" long level of a category, which goes on and on']
    values = {"trees": [[0.1, 0.2], [0.3, 0.9]]}
    figure = surface_figure(Surfaces(["<i>" * 40, "x.y"], [[1.0, 2.0], levels], 1, values))
    (svg,) = figure.svgs
    assert int(re.search(r'width="(\d+)"', svg)[1]) <= 390
    assert "&lt;b&gt;'] + 1" in svg
    assert "<i>" not in svg
    assert (next(iter(figure.legend)), len(figure.legend)) == ("10 to 20%", 8)
