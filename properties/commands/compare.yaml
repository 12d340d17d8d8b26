models: [MF, LCDR, LCDRPlus]
