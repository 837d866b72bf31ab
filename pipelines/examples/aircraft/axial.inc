# The axial force, which the grey model takes as known. Fitted like aerodynamics.inc.
let a = alpha/10
let b = beta/10
let e = de/10
let Cx0 = (-0.04801 + 0.06898*a + 0.03227*a^2 + 0.004247*a^3 - 0.007893*a^4
           + 0.0127*e - 0.002422*a*e - 0.002445*a^2*e + 0.005214*b^2)
let Cxq = 1.943 + 1.119*a + 0.08949*a^2 - 0.2085*a^3
let Cx = Cx0 + Cxq*q*rad*chord/(2*V)
