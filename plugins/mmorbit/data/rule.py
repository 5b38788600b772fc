"""Settles how a set's images are to be read."""

from mmorbit.data.index import DatasetIndex
from mmorbit.errors import MMOrbitError
from mmorbit.io.radiometry import Rule, amended, interpret
from mmorbit.io.readers import open_product


def choose_rule(
    index: DatasetIndex, units: str | None, band: str | None, start: Rule | None = None
) -> Rule:
    """A model's rule, or else the one that the images suggest, amended by the user's options.

    Images that cannot be read by it join the index's findings.
    """
    probes = {image.file: index.probes[image.file] for image in index.images}
    mostly_colour = 2 * sum(probe.colour for probe in probes.values()) > len(probes)
    rule = start or Rule(optical=mostly_colour and not band)
    rule = amended(rule, units, band, any(probe.floating for probe in probes.values()))

    named = None if not band or band.isdigit() else band  # a number spares files of one band
    for file, probe in probes.items():
        if probe.colour and not rule.optical and not rule.band:
            index.findings.warn('colour image', file, 'is in colour among SAR images; read as grey')
        if rule.band or not probe.plain:
            try:
                with open_product(file, named) as product:
                    interpret(product.sample(), product.bands, rule, 'the image')
            except MMOrbitError as error:
                index.findings.error('needs an option', file, str(error))
    return rule
