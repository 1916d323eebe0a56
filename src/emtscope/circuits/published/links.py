"""Each published network's genes, each with its activators (+) and inhibitors (-).

Genes and links stand in the order of RACIPE's parameter files for the network as its authors distribute it.
"""

REGULATORS = {
    "grhl4": """
        miR200: -ZEB -SNAIL; ZEB: -miR200 +ZEB +SNAIL -GRHL2; SNAIL; GRHL2: -ZEB;
    """,
    "ovol4": """
        miR200: -ZEB -SNAIL -OVOL2; ZEB: -miR200 +ZEB +SNAIL -OVOL2; SNAIL; OVOL2: -ZEB -OVOL2;
    """,
    "oct5": """
        miR200: -ZEB -SNAIL +OCT4; ZEB: -miR200 +ZEB +SNAIL -miR145; SNAIL; OCT4: -miR145; miR145: -OCT4 -ZEB;
    """,
    "tamres": """
        ERa66: +ERa66 -ZEB1 -SLUG; ERa36: -ERa66; ZEB1: +ERa36 +ZEB1 -MIR200 +SLUG; MIR200: -ZEB1 -SLUG;
        SLUG: +SLUG -ERa66 -MIR200;
    """,
    "core6": """
        exTGFB; SNAIL: +exTGFB -SNAIL -miR34 +TGFB; ZEB1: +SNAIL +ZEB1 -miR200; miR200: -ZEB1 -SNAIL;
        miR34: -ZEB1 -SNAIL; TGFB: -miR200;
    """,
    "nrf8": """
        X; SNAIL: +X -miR34 -SNAIL -NRF2; miR34: -SNAIL -ZEB; miR200: -SNAIL -ZEB; ZEB: +SNAIL -miR200 +ZEB -Ecadherin;
        KEAP1: -miR200; Ecadherin: -ZEB; NRF2: -Ecadherin -KEAP1;
    """,
    "emt16": """
        Zeb1: +Snai1 +Twist1 +Zeb1 -Grhl2; Cdh2: +Zeb1 +Snai1 +Twist1 +Smad2; Cdh11: +Zeb1 +Twist1 +Smad2;
        Krt5: -Zeb1 -Twist1 -Smad2 +Trp63 +Klf5 +Grhl2 +Cebpa; Col3a1: +Zeb1 +Snai1 +Twist1 +Smad2; Vim: +Zeb1 +Smad2;
        Cdh1: -Zeb1 -Snai1 -Smad2 +Trp63 +Klf5 +Grhl2 +Cebpa -Twist1;
        Epcam: -Zeb1 -Snai1 -Twist1 -Smad2 +Klf5 +Grhl2 +Cebpa; Snai1: -Snai1 +Twist1; Smad2: +Snai1;
        Esrp1: -Snai1 -Smad2 +Klf5 +Grhl2; Twist1: +Snai1; Trp63: +Trp63 +Klf5 +Grhl2 +Cebpa; Klf5: +Trp63;
        Cebpa: +Trp63 +Klf5 +Grhl2; Grhl2: +Trp63 +Klf5 +Grhl2 -Zeb1;
    """,
    "emt18": """
        EXTGFB; SNAIL1: +EXTGFB -SNAIL1 -MIR34 +TGFB; MIR34: -SNAIL1 -ZEB1; MIR200: -SNAIL1 -ZEB1; CDH1: -SNAIL1 -ZEB1;
        VIM: +SNAIL1 +ZEB1; ZEB1: +SNAIL1 -MIR1199 -MIR200 -CD24 -GRHL2 -MIR340 +HA +CD44s; MIR1199: -ZEB1;
        GRHL2: -ZEB1; ESRP1: -ZEB1; HAS2: +ZEB1; MIR190: -ZEB1; MIR340: -ZEB1; TGFB: -MIR200 -MIR190; CD24: +GRHL2;
        EMT: -CDH1 +VIM; HA: +HAS2; CD44s: -ESRP1;
    """,
    "emt22": """
        FOXC2: +SNAI1 +TWIST1 +GSC;
        ZEB1: +FOXC2 -miR101 -miR141 -miR200a -miR200b -miR200c -miR205 -miR34a +SNAI1 +TWIST1 +TWIST2 +ZEB1 +GSC;
        KLF8: -miR101; CDH1: -KLF8 -miR9 -SNAI1 -SNAI2 -TCF3 -TWIST1 -TWIST2 -ZEB1 -ZEB2; miR101: -SNAI1 -SNAI2;
        ZEB2: -miR101 -miR141 -miR200a -miR200b -miR200c -miR205 -miR30c -miR9 +SNAI1 +TWIST1 +TWIST2 +ZEB2 +GSC;
        SNAI1: -miR101 -miR30c -miR34a -SNAI1 +TWIST1 +TWIST2 +GSC +TGFbeta; miR141: -ZEB1;
        TGFbeta: -miR141 -miR200a -miR200b -miR200c; miR200a: -ZEB1 -ZEB2; miR200b: -SNAI2 -ZEB1 -ZEB2;
        miR200c: -ZEB1 -ZEB2; miR205; miR30c; SNAI2: -miR30c -miR34a +SNAI1 +SNAI2 +TWIST1 +TWIST2 +TGFbeta;
        miR34a: -SNAI1 -ZEB1; TWIST2: -miR34a +SNAI2; miR9; VIM: +SNAI1 +SNAI2 +TWIST1 +ZEB1 +ZEB2;
        TWIST1: +SNAI1 +TWIST2 +GSC; TCF3: +TWIST1; GSC: +TGFbeta;
    """,
    "emt26": """
        FOXC2: +SNAI1 +TWIST1 +GSC;
        ZEB1: +FOXC2 -miR101 -miR141 -miR200a -miR200b -miR200c -miR205 -miR34a +SNAI1 +TWIST1 +TWIST2 +ZEB1 +GSC
        -OVOL2 -GRHL2; KLF8: -miR101; CDH1: -KLF8 -miR9 -SNAI1 -SNAI2 -TCF3 -TWIST1 -TWIST2 -ZEB1 -ZEB2 +OVOL2 +CLDN7;
        miR101: -SNAI1 -SNAI2;
        ZEB2: -miR101 -miR141 -miR200a -miR200b -miR200c -miR205 -miR30c -miR9 +SNAI1 +TWIST1 +TWIST2 +ZEB2 +GSC;
        SNAI1: -miR101 -miR30c -miR34a -SNAI1 +TWIST1 +TWIST2 +GSC +TGFbeta; miR141: -ZEB1;
        TGFbeta: -miR141 -miR200a -miR200b -miR200c -OVOL2; miR200a: -ZEB1 -ZEB2; miR200b: -SNAI2 -ZEB1 -ZEB2;
        miR200c: -ZEB1 -ZEB2; miR205: +NP63; miR30c;
        SNAI2: -miR30c -miR34a +SNAI1 +SNAI2 +TWIST1 +TWIST2 +TGFbeta -OVOL2 -CDH1 +NP63; miR34a: -SNAI1 -ZEB1;
        TWIST2: -miR34a +SNAI2; miR9; VIM: +SNAI1 +SNAI2 +TWIST1 +ZEB1 +ZEB2 -OVOL2; TWIST1: +SNAI1 +TWIST2 +GSC;
        TCF3: +TWIST1; GSC: +TGFbeta; OVOL2: -ZEB1 +GRHL2 -OVOL2; GRHL2: -ZEB1 +NP63; NP63: -OVOL2 +GRHL2;
        CLDN7: -ZEB1;
    """,
    "emt57": """
        ILK: +SMAD; AKT: +ILK +PI3K; PI3K: +RAS; AXIN2: +AXIN2 +TCFLEF; TCFLEF: +cateninnuc; CD44: +TCFLEF; TGFR: +TGF;
        CDC42: +TGFR; NOTCHic: +NOTCH; Csl: +NOTCHic; NFB: +IKK; Csn: +NFB; RAS: +SRC +SOSGRB2 +TCFLEF -GSK3;
        DELTA: +RAS; Frizzled: +Wnt; DSH: +Frizzled; cateninnuc: -Ecadherin -cateninmemb -Destcompl -SUFU;
        Destcompl: +cateninnuc +GSK3 +AXIN2 +Destcompl; GSK3: -Csn -ERK -Destcompl -DSH -AKT; KLF4: +STAT -ZEB2;
        Ecadherin: +KLF4 +cateninmemb -TWIST1 -SNAI2 -SNAI1 -ZEB1 -FOXC2 -HEY1; cateninmemb: +Ecadherin -cateninnuc;
        TWIST1: +SNAI1 +NFB +TCFLEF; SNAI2: +cateninnuc +SNAI2 +TWIST1 +ERK;
        SNAI1: +LOXL23 +GLI +LIV1 +Csl +EGR1 +SMAD +PAK1 -GSK3 -TrCP; ZEB1: +SNAI1 -miR200; FOXC2: +TWIST1 +SNAI1;
        HEY1: +Csl +SMAD; cfos: +ERK; EGR1: +cfos; MEK: +RAF +SOSGRB2 -RKIP; ERK: +MEK; SMO: -Patched; FUS: +SMO;
        Wnt: +GLI; GLI: +TCFLEF -SUFU; SUFU: -FUS; SMAD: +TGFR +ZEB1 +ERK -ZEB2; IKK: +AKT; Jagged: +TCFLEF +SMAD;
        STAT: +SRC +JAK; ZEB2: +SNAI1 -miR200; LIV1: +STAT; RAF: +RAS; SOSGRB2: +TGFR +cMet -ERK; RKIP: -SNAI1 -ERK;
        NOTCH: +Jagged +DELTA; PAK1: +CDC42; SHH: +GLI +SMAD; Patched: -SHH; SRC: +cMet; LOXL23; TrCP: -Csn;
        cMet: +CD44; JAK; TGF: +TWIST1 +GLI +SNAI1; miR200: -SNAI1 -ZEB1 -ZEB2;
    """,
    "emt72": """
        ILK: +SMAD; AKT: +ILK +PI3K; PI3K: +RAS +LIFR; AXIN2: +AXIN2 +TCFLEF; TCFLEF: +cateninnuc; CD44: +TCFLEF;
        TGFR: +TGF; CDC42: +TGFR +CHD1L; CHD1L; NOTCHic: +NOTCH; Csl: +NOTCHic; NFB: +IKK; Csn: +NFB;
        RAS: +SRC +SOSGRB2 +TCFLEF -GSK3; DELTA: +RAS; Frizzled: +Wnt; DSH: +Frizzled;
        cateninnuc: -Ecadherin -cateninmemb -Destcompl -SUFU; Destcompl: +cateninnuc +GSK3 +AXIN2 +Destcompl;
        GSK3: -Csn -ERK -Destcompl -DSH -AKT; KLF4: +STAT -ZEB2;
        Ecadherin: +KLF4 +cateninmemb -TWIST1 -SNAI2 -SNAI1 -ZEB1 -FOXC2 -HEY1; cateninmemb: +Ecadherin -cateninnuc;
        TWIST1: +HIF1 +SNAI1 +NFB +TCFLEF +Goosecoid; SNAI2: +cateninnuc +SNAI2 +TWIST1 +ERK;
        SNAI1: +LOXL23 +GLI +Goosecoid +LIV1 +Csl +EGR1 +SMAD +PAK1 -GSK3 -TrCP; ZEB1: +HIF1 +SNAI1 +Goosecoid -miR200;
        FOXC2: +TWIST1 +SNAI1 +Goosecoid; HEY1: +Csl +SMAD; EGF; EGFR: +EGF; cfos: +ERK; EGR1: +cfos;
        MEK: +RAF +SOSGRB2 -RKIP; ERK: +MEK; FGF; FGFR: +FGF; Goosecoid; SMO: -Patched; FUS: +SMO; Wnt: +GLI;
        GLI: +TCFLEF -SUFU; SUFU: -FUS; SMAD: +TGFR +ZEB1 +ERK -ZEB2; Hypoxia; HIF1: +Hypoxia; IGF1; IGF1R: +IGF1;
        IKK: +AKT; LIFR: +LIF; JAK: +LIFR; Jagged: +TCFLEF +SMAD; STAT: +SRC +JAK;
        ZEB2: +HIF1 +SNAI1 +Goosecoid -miR200; LIF; LIV1: +STAT; LOXL23: +HIF1; RAF: +RAS;
        SOSGRB2: +TGFR +FGFR +cMet +IGF1R +PDGFR +EGFR +LIFR -ERK; RKIP: -SNAI1 -ERK; NOTCH: +Jagged +DELTA;
        PAK1: +CDC42; PDGF; PDGFR: +PDGF; SHH: +GLI +SMAD; Patched: -SHH; SRC: +PDGFR +cMet +EGFR +IGF1R +FGFR;
        TrCP: -Csn; cMet: +HGF +CD44; TGF: +TWIST1 +GLI +SNAI1 +Goosecoid; miR200: -SNAI1 -ZEB1 -ZEB2; HGF;
    """,
}
