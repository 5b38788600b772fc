"""The kinds of part that the renderer knows."""

KINDS = ('antenna', 'body', 'solar_wing', 'thruster', 'docking_ring')
ANTENNA, BODY, SOLAR_WING, THRUSTER, DOCKING_RING = KINDS
USUAL_KINDS = KINDS[:3]
