"""Settles how a set's images are to be read."""

from mmorbit.data.index import DatasetIndex
from mmorbit.errors import MMOrbitError
from mmorbit.io.radiometry import Rule, amended, interpret
from mmorbit.io.readers import open_product

SAMPLED = 20  # of the plain pictures, which may be stretched decibels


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
    sampled = set(list(probes)[:: len(probes) // SAMPLED + 1])
    for file, probe in probes.items():
        if probe.colour and not rule.optical and not rule.band:
            index.findings.warn('colour image', file, 'is in colour among SAR images; read as grey')
        if rule.band or not probe.plain or file in sampled:
            try:
                with open_product(file, named) as product:
                    reading = interpret(product.sample(), product.bands, rule, 'the image')
                if reading.note:
                    index.findings.warn('units assumed', file, reading.note.rstrip('.'))
            except MMOrbitError as error:
                index.findings.error('needs an option', file, str(error))
    return rule
