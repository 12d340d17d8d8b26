# Figures published by Deng et al. (arXiv 2505.16708). They are shown beside ours and never used in training.
table_3: [MF, MF-WF, IPS, RD-IPS, DR-JL, RD-DR, InvPref, IV4R-MF, DDCF-MF, iDCF, AKBDR-Gau, Mulfact-IPS, VAE-iVAE, LCDR]
table_5: # On Coat: training minutes, inference milliseconds per sample.
  DDCF-MF: [1.332, 0.407]
  iDCF: [1.453, 0.411]
  LCDR: [1.459, 0.415]
datasets: # counts are Table 2's users, items, biased rows and randomised rows; figures are NDCG@5 and Recall@5.
  coat:
    counts: [290, 300, 6960, 4640]
    threshold: 4
    figures:
      MF: [0.5546, 0.5425]
      MF-WF: [0.5566, 0.5419]
      IPS: [0.5564, 0.5442]
      RD-IPS: [0.5549, 0.5411]
      DR-JL: [0.5531, 0.5327]
      RD-DR: [0.5568, 0.5415]
      InvPref: [0.5379, 0.5272]
      IV4R-MF: [0.5617, 0.5433]
      DDCF-MF: [0.5613, 0.5467]
      iDCF: [0.5643, 0.5498]
      AKBDR-Gau: [0.5637, 0.5489]
      Mulfact-IPS: [0.5646, 0.5511]
      VAE-iVAE: [0.5632, 0.5488]
      LCDR: [0.5973, 0.5878]
      LCDR w/o LC: [0.5612, 0.5467]
  yahoo_r3:
    counts: [5400, 1000, 129179, 54000]
    threshold: 4
    figures:
      MF: [0.5610, 0.7112]
      MF-WF: [0.5608, 0.7136]
      IPS: [0.5572, 0.7131]
      RD-IPS: [0.5543, 0.7091]
      DR-JL: [0.5487, 0.6954]
      RD-DR: [0.5609, 0.7033]
      InvPref: [0.5889, 0.7382]
      IV4R-MF: [0.5653, 0.7152]
      DDCF-MF: [0.6364, 0.7762]
      iDCF: [0.6421, 0.7806]
      AKBDR-Gau: [0.5613, 0.7087]
      Mulfact-IPS: [0.5648, 0.7101]
      VAE-iVAE: [0.6389, 0.7793]
      LCDR: [0.6631, 0.7928]
      LCDR w/o LC: [0.6409, 0.7797]
  kuairand:
    counts: [23533, 6712, 1413574, 954814]
    threshold: 1
    figures:
      MF: [0.3705, 0.3236]
      MF-WF: [0.3713, 0.3239]
      IPS: [0.3715, 0.3242]
      RD-IPS: [0.3609, 0.3119]
      DR-JL: [0.3727, 0.3219]
      RD-DR: [0.3749, 0.3259]
      InvPref: [0.3793, 0.3276]
      IV4R-MF: [0.3741, 0.3251]
      DDCF-MF: [0.4011, 0.3469]
      iDCF: [0.4084, 0.3485]
      AKBDR-Gau: [0.3823, 0.3314]
      Mulfact-IPS: [0.3702, 0.3237]
      VAE-iVAE: [0.4092, 0.3489]
      LCDR: [0.4176, 0.3575]
      LCDR w/o LC: [0.4069, 0.3483]
