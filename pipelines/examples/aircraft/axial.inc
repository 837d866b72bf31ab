# The axial force, which the grey model takes as known. Fitted like aerodynamics.inc.
let a = alpha/10
let b = beta/10
let e = de/10
let Cx0 = (-0.04829 + 0.0678*a + 0.03246*a^2 + 0.005425*a^3 - 0.008378*a^4
           + 0.01263*e - 0.002523*a*e - 0.002365*a^2*e + 0.006119*b^2)
let Cxq = 1.914 + 1.089*a + 0.111*a^2 - 0.2043*a^3
let Cx = Cx0 + Cxq*q*rad*chord/(2*V)
