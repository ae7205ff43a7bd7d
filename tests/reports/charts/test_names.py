from evenhand.reports.charts.chart import COLUMN, Chart
from evenhand.reports.charts.names import Legend, fit_names
from evenhand.reports.formats.markup import as_latex

LONG = "Exponentiated gradient with a very long list of settings " * 2


def test_names_that_are_cut_still_differ():
    names = [f"{LONG}(rate={rate}) {LONG}(depth={depth})" for rate in (1, 2) for depth in (3, 4)]
    fitted = fit_names([*names, "Short"], 30)
    assert len(set(fitted.values())) == 5
    assert fitted["Short"] == "Short"
    assert max(map(len, fitted.values())) <= 33


def test_a_citation_is_left_out_unless_it_tells_names_apart():
    names = map(as_latex, [r"Reweighing~\cite{kamiran}", r"GAN~\cite{xu}", r"GAN~\cite{li}"])
    assert list(fit_names(names, 30).values()) == ["Reweighing", "GAN [xu]", "GAN [li]"]


def test_a_legend_shows_every_name_within_the_figure():
    names = [f"{LONG}(rate=1)", f"{LONG}(rate=2)", "_hidden", "Short"]
    legend = Legend(names, COLUMN)

    def paint(figure):
        axes = figure.subplots()
        legend.paint(figure, {name: axes.plot([0, 1])[0] for name in names})

    figure = Chart("c", "", (COLUMN, 2 + legend.height), paint).draw()
    figure.draw_without_rendering()
    texts = [text.get_text() for text in figure.legends[0].get_texts()]
    assert [texts[0][-2:], texts[1][-2:], texts[2].strip(), texts[3]] == ["1)", "2)", "_hidden", "Short"]
    box = figure.legends[0].get_window_extent()
    assert 0 <= box.x0 < box.x1 <= figure.bbox.x1
