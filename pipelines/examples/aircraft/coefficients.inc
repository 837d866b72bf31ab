# The true coefficients, built up from their parts and moved to the centre of gravity.
include "axial.inc"
include "aerodynamics.inc"
const shift = 0.05  # chords from the centre of gravity back to the moment reference
let ph = p*rad*span/(2*V)
let qh = q*rad*chord/(2*V)
let rh = r*rad*span/(2*V)
let Cy = Cy0 + Cyp*ph + Cyr*rh + Cyda*da/20 + Cydr*dr/30
let Cz = Cz0 + Czq*qh
let Cl = Cl0 + Clp*ph + Clr*rh + Clda*da/20 + Cldr*dr/30
let Cm = Cm0 + Cmq*qh + shift*Cz
let Cn = Cn0 + Cnp*ph + Cnr*rh + Cnda*da/20 + Cndr*dr/30 - shift*Cy*chord/span
