schema: methods:RandomizedSettings
class: mf_combined:MFCombined
information: randomized
parts: [adam, factors, randomized]
