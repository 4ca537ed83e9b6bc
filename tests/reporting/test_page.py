from tabduel.reporting.page import _templates


def test_an_option_is_set_as_code_and_the_text_around_it_stays_text():
    page = _templates.from_string("{{ text | options }}").render(text="<b> needs more --time.")
    assert page == "&lt;b&gt; needs more <code>--time</code>."
