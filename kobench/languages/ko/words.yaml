# Korean word lists. A list is words with spaces between them. A table gives each reading its spellings.

# The counters, for speaking, scoring and checking alike. These take native numerals: 세 개.
native_counters:
  개 명 살 시 시간 달 해 마리 사람 가지 번째 째 배 잔 병 켤레 벌 채 척 그루 송이 자루 그릇 접시 공기 컵
  숟가락 숟갈 스푼 큰술 작은술 티스푼 조각 봉지 봉투 상자 박스 다발 통 줄 칸 알 톨 모 쌍 짝 군데 곳 건 곡 끼
  갑 캔 팩 판 바퀴 걸음 발자국 방울 모금 뼘 움큼 줌 꼬집 포기 덩이 덩어리 토막 가닥 겹 마디 글자 단어 문장
  단락 음절 자리 자릿수 차례 경기 게임 골 세트 과목 문제 문항 종류 종목 나라 팀 식구 가족 자녀 형제 자매
  정거장 개비 구절 바구니 포대 가마 가마니 보루 타래 폭 발 땀 돌 냥 푼 되 뿌리 줄기 바가지 주먹 작품 장면 번
  대 장 권 편 가구 표 부문 갈래 꾸러미 사발 국자 바늘 부류 분야 계절 방향 부분 손가락 필 첩 근 소절 문단
  묶음

# These take Sino-Korean numerals: 삼 층. Some are here because they only begin like a native counter: 개념.
sino_counters:
  년 년대 년도 년생 월 일 주 주일 주년 주차 개월 분 초 세 세기 세대 분기 학년 학기 학점 교시 층 호 호선 호실
  동 번지 번가 번길 회 회차 차 차원 차선 위 등 등급 급 단 단계 단원 점 도 인 인분 인승 인치 박 부 절 항 조
  쪽 면 페이지 막 행 열 기 기압 종 승 패 무 타 루 할 리 평 석 개국 개년 개소 개사 개교 개조 개항 개념 명제
  명절 명문 명산 배속 배수 배율 배럴 시즌 시대 시장 시험 시리즈 시드 달러 달란트 해리 대학 대륙 대양 대주
  대손 대째 장조 판본 권역 병동 병장 통신 모델 발전 원 엔 위안 유로 파운드 센트 프랑 루피 루블 페소 퍼센트
  프로 포인트 미터 센티미터 센티 밀리미터 밀리 킬로미터 킬로 그램 킬로그램 밀리그램 톤 리터 밀리리터 마일
  피트 야드 온스 갤런 에이커 헥타르 제곱미터 칼로리 킬로칼로리 와트 볼트 헤르츠 비트 바이트 광년 라운드 쿼터
  이닝 옥타브 캐럿 제곱 각형 진법 진수 등분 연승 연패 표본 표준 필지 부분군

# Counters of those two lists that are also heard with the other numerals: 세 번 and 삼 번.
either_counters:
  번 번째 대 장 권 편 척 푼 배 시 시간 분 점 쪽 단 부 기 학기 단계 주 층

# Above twenty, speakers count these in Sino-Korean: 삼십 배.
native_up_to_twenty:
  배 건 경기 게임 골 세트 문제 문항 종목 팀 발 단어 음절 과목 작품 가구 표 부문 분야 필

# Before these and the units, 이 is "two". Before other counters it is more often "this": 이 분, 이 점.
counted_by_two:
  년 년대 년도 월 초 원 층 번 번째 회 세기 호 학년 주 주일 주년 개월 개국 인분 급 종 교시 승 패 분기 엔 톤
  킬로 센티

# A native numeral of one syllable and its counter, written together, that are more often another word.
not_counts:
  한대 세대 한시 한배 한편 한판 한통 한줄 한잔 한자리 한나라 한해 한점 한층 한쌍 한글자 한가지 세분 세차례
  세척 세주 세알 열대 열병 열차례 열도 열통 열편 열채 열주 열판 열점 두통 두해 두주 네대 세시 두분 한주 한채
  한척 석주 석판 석장 석채 세모 네모 열모 석모 한모 두건 한건 두발 세발 한발 열폭 한푼 한줌 한땀 세필 석필
  두되 열되 한돌 석돌 열돌 세근 두근 석근 두부 세부 한부 열부 석기 세기 한기 열기 두기 한단 세단 한쪽 한국자

# Words that are spelled like a Sino-Korean number.
not_numbers:
  만일 만사 천사 천만 백조 구조 사조 일조 이만 오만 조사 조이 억만 천조 만조 백일 백구 백사 천일 만이 천이
  백이 십일조

# Words that hold a number which a translation may or may not spell out.
implied_numbers:
  0: 영 제로 영하 영상
  0.5: 반 절반
  1: 첫 하루
  2: 반 절반 이틀 양쪽 양측 양국 쌍 제곱
  3: 세제곱 사흘 석 삼각 삼국 삼원색 삼총사 삼권
  4: 나흘 넉 사각 사계 사방 사칙
  5: 닷새 오각 오감 오대양
  6: 엿새 유월 육각 육대주
  7: 이레 일주일
  8: 여드레 팔각
  9: 아흐레
  10: 열흘 시월 십계
  12: 정오 자정 다스 십이지
  14: 보름
  15: 보름
  30: 반

# Units, by the name that is said.
units: {
  퍼센트: "%", 퍼센트포인트: "%p %P", 퍼밀: "‰", 도: ° º °C ºC °c °F ºF, 나노미터: nm, 마이크로미터: μm µm,
  밀리미터: mm, 센티미터: cm CM, 미터: m, 킬로미터: km Km KM kph, 인치: in, 피트: ft, 야드: yd,
  마일: mi mph, 헥타르: ha, 마이크로그램: μg µg mcg, 밀리그램: mg, 그램: g, 킬로그램: kg Kg KG, 톤: t ton,
  온스: oz, 파운드: lb lbs, 마이크로리터: μl μL, 밀리리터: ml mL ML, 데시리터: dl dL, 리터: l L,
  킬로리터: kl kL, 씨씨: cc, 갤런: gal, 나노초: ns, 마이크로초: μs µs, 밀리초: ms, 초: s sec, 분: min,
  시간: h hr, 헤르츠: Hz hz, 킬로헤르츠: kHz KHz, 메가헤르츠: MHz, 기가헤르츠: GHz, 뉴턴: N,
  킬로뉴턴: kN KN, 줄: J, 킬로줄: kJ, 칼로리: cal, 킬로칼로리: kcal Kcal, 전자볼트: eV, 와트: W,
  밀리와트: mW, 킬로와트: kW KW kw, 메가와트: MW, 기가와트: GW, 와트시: Wh, 킬로와트시: kWh kwh,
  메가와트시: MWh, 기가와트시: GWh, 볼트: V, 밀리볼트: mV, 킬로볼트: kV, 암페어: A, 밀리암페어: mA,
  밀리암페어시: mAh, 옴: Ω, 킬로옴: kΩ, 켈빈: K, 파스칼: Pa, 헥토파스칼: hPa, 킬로파스칼: kPa,
  메가파스칼: MPa, 기압: atm, 바: bar, 피에스아이: psi, 수은주밀리미터: mmHg, 데시벨: dB, 몰: mol M,
  밀리몰: mmol mM, 피피엠: ppm, 피피비: ppb, 알피엠: rpm RPM, 비피엠: bpm, 에프피에스: fps, 디피아이: dpi,
  픽셀: px, 포인트: pt, 마력: hp, 럭스: lx, 루멘: lm, 라디안: rad, 밀리시버트: mSv, 비트: bit,
  킬로바이트: KB kB kb, 메가바이트: MB mb, 기가바이트: GB gb, 테라바이트: TB tb, 페타바이트: PB,
  비피에스: bps, 킬로비피에스: kbps Kbps, 메가비피에스: Mbps, 기가비피에스: Gbps, 킬로그램힘: kgf Kgf,
  일: day, 년: yr, 킬로몰: kmol, 마이크로몰: μmol µmol μM µM, 피코미터: pm, 옹스트롬: Å, 나노그램: ng,
  메가줄: MJ, 킬로전자볼트: keV, 메가전자볼트: MeV, 기가전자볼트: GeV, 기가파스칼: GPa, 토르: torr Torr,
  마이크로패럿: μF µF, 나노패럿: nF, 피코패럿: pF, 밀리헨리: mH, 마이크로암페어: μA µA, 킬로암페어: kA,
  메가옴: MΩ, 웨버: Wb, 킬로볼트암페어: kVA, 메가볼트암페어: MVA, 암페어시: Ah, 테라헤르츠: THz, 시버트: Sv,
  베크렐: Bq, 그레이: Gy, 칸델라: cd, 뉴턴미터: Nm, 천문단위: AU, 쿨롱: C, 패럿: F, 헨리: H, 테슬라: T,
  마이크로쿨롱: μC µC, 나노쿨롱: nC,
}

# Currencies, by the name that is said.
currencies: {
  원: "₩ KRW krw", 달러: "$ US$ USD usd", 센트: "¢", 유로: "€ EUR eur", 파운드: "£ GBP gbp",
  엔: "¥ JPY jpy JP¥", 위안: CNY cny RMB CN¥, 루피: "₹ INR", 루블: "₽ RUB", 동: "₫ VND", 바트: "฿ THB",
  필리핀 페소: "₱ PHP", 리라: "₺", 비트코인: "₿ BTC", 캐나다 달러: CAD cad C$ CA$,
  호주 달러: AUD aud A$ AU$, 뉴질랜드 달러: NZD nzd NZ$, 홍콩 달러: HKD hkd HK$, 싱가포르 달러: SGD sgd S$,
  대만 달러: TWD NT$, 스위스 프랑: CHF chf, 아랍에미리트 디르함: AED aed, 멕시코 페소: MXN,
  브라질 헤알: BRL R$, 스웨덴 크로나: SEK, 노르웨이 크로네: NOK, 덴마크 크로네: DKK, 루피아: IDR, 링깃: MYR,
  사우디 리얄: SAR, 랜드: ZAR,
}

# Symbols and Greek letters.
symbols: {
  퍼센트: "%", 앤드: "&", 플러스: "+", 곱하기: "×", 나누기: "÷", 플러스마이너스: "±", 루트: "√",
  무한대: "∞", 도: °, 골뱅이: "@", 각: "∠", 시그마: "∑ Σ σ", 인테그랄: "∫", 파이: π ϕ Φ, 알파: α, 베타: β,
  감마: γ, 델타: δ Δ, 엡실론: ε, 세타: θ, 람다: λ, 뮤: μ µ, 피: φ, 오메가: ω Ω, 로: ρ, 샵: "♯ #", 플랫: "♭",
  그러므로: "∴", 약: "≈", 에타: η, 타우: τ, 카이: χ, 뉴: ν, 카파: κ, 크시: ξ, 프사이: ψ, 제타: ζ,
  교집합: "∩", 합집합: "∪", 공집합: "∅", 동그라미: "○",
}

# Symbols in program code.
code_symbols: {
  이퀄: "=", 플러스: "+", 마이너스: "-", 별표: "*", 슬래시: "/", 퍼센트: "%", 앤드: "&", 콜론: ":",
  왼쪽 꺾쇠: "<", 오른쪽 꺾쇠: ">", 바: "|",
}

# Symbols and words in e-mail and web addresses.
address_symbols: {
  골뱅이: "@", 닷: ".", 슬래시: "/", 하이픈: "-", 언더바: _, 콜론: ":", 물음표: "?", 이퀄: "=", 앤드: "&",
  샵: "#", 플러스: "+", 퍼센트: "%", 물결: "~",
}
address_words: {
  컴: com, 넷: net, 앱: app, 인포: info, 씨오: co, 지오: go, 오알: or, 이디유: edu, 네이버: naver,
  지메일: gmail, 구글: google, 다음: daum, 카카오: kakao, 집: zip,
}

# Acronyms and names that are not spelled out letter by letter.
said_as_words: {
  나사: NASA, 나토: NATO, 유네스코: UNESCO, 유니세프: UNICEF, 오펙: OPEC, 에이펙: APEC, 아세안: ASEAN,
  피파: FIFA, 유에파: UEFA, 나프타: NAFTA, 에이즈: AIDS, 사스: SARS, 메르스: MERS, 코비드: COVID,
  카이스트: KAIST, 포스코: POSCO, 코스피: KOSPI, 코스닥: KOSDAQ, 나스닥: NASDAQ, 토익: TOEIC, 토플: TOEFL,
  토픽: TOPIK, 아이엘츠: IELTS, 램: RAM, 롬: ROM, 랜: LAN, 심: SIM, 유심: USIM, 핀: PIN, 제이펙: JPEG,
  제이슨: JSON, 아스키: ASCII, 레이저: LASER, 레이더: RADAR, 세른: CERN, 브릭스: BRICS, 사드: THAAD,
  올레드: OLED, 이케아: IKEA, 레고: LEGO, 기아: KIA, 팝: POP, 오케이: OK, 대: VS vs vs.,
  와이파이: WIFI WiFi Wi-Fi wifi, 피에이치: pH, 피에이치디: PhD, 아이오티: IoT, 아이오에스: iOS,
  엠알엔에이: mRNA, 챗지피티: ChatGPT, 케이팝: K-pop K-Pop, 씨 플러스 플러스: C++, 씨 샵: "C#",
}

# The keywords of SQL.
query_words: {
  셀렉트: SELECT, 프롬: FROM, 웨어: WHERE, 오더: ORDER, 바이: BY, 그룹: GROUP, 조인: JOIN, 온: ON, 애즈: AS,
  인서트: INSERT, 인투: INTO, 밸류즈: VALUES, 업데이트: UPDATE, 셋: SET, 딜리트: DELETE, 크리에이트: CREATE,
  테이블: TABLE, 드롭: DROP, 해빙: HAVING, 리밋: LIMIT, 카운트: COUNT, 디스팅트: DISTINCT, 라이크: LIKE,
  인: IN, 이즈: IS, 널: NULL, 오어: OR, 이너: INNER, 아우터: OUTER, 레프트: LEFT, 라이트: RIGHT,
  유니언: UNION,
}

# The names of each letter. The first is spoken, and any of them is scored.
latin_letters: {
  A: 에이, B: 비, C: 씨 시, D: 디, E: 이, F: 에프, G: 지, H: 에이치 에치, I: 아이, J: 제이, K: 케이, L: 엘,
  M: 엠, N: 엔, O: 오, P: 피, Q: 큐, R: 알 아르, S: 에스, T: 티, U: 유, V: 브이 비, W: 더블유, X: 엑스,
  Y: 와이, Z: 제트 지,
}

# The names of Hangul's own letters.
jamo: {
  기역: ㄱ, 니은: ㄴ, 디귿: ㄷ, 리을: ㄹ, 미음: ㅁ, 비읍: ㅂ, 시옷: ㅅ, 이응: ㅇ, 지읒: ㅈ, 치읓: ㅊ,
  키읔: ㅋ, 티읕: ㅌ, 피읖: ㅍ, 히읗: ㅎ, 쌍기역: ㄲ, 쌍디귿: ㄸ, 쌍비읍: ㅃ, 쌍시옷: ㅆ, 쌍지읒: ㅉ,
  기역시옷: ㄳ, 니은지읒: ㄵ, 니은히읗: ㄶ, 리을기역: ㄺ, 리을미음: ㄻ, 리을비읍: ㄼ, 리을시옷: ㄽ,
  리을티읕: ㄾ, 리을피읖: ㄿ, 리을히읗: ㅀ, 비읍시옷: ㅄ, 아: ㅏ, 애: ㅐ, 야: ㅑ, 얘: ㅒ, 어: ㅓ, 에: ㅔ,
  여: ㅕ, 예: ㅖ, 오: ㅗ, 와: ㅘ, 왜: ㅙ, 외: ㅚ, 요: ㅛ, 우: ㅜ, 워: ㅝ, 웨: ㅞ, 위: ㅟ, 유: ㅠ, 으: ㅡ,
  의: ㅢ, 이: ㅣ,
}

# English numbers from zero, as they are said inside a name: MP3.
english_numbers:
  제로 원 투 쓰리 포 파이브 식스 세븐 에이트 나인 텐 일레븐 트웰브 써틴 포틴 피프틴 식스틴 세븐틴 에이틴
  나인틴

# English words that are no acronyms, though they may be in capitals.
english_in_capitals:
  AND BEST END FALSE FOR LOVE NEW NOT OF OPEN SALE STOP THE TRUE YES YOU

# English words that are no abbreviations, though they have two letters.
short_english_words:
  am an as at be by do go hi if in is it me my no of oh ok on or so to up us we

# The chemical elements.
elements:
  H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br Kr Rb Sr Y
  Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb Lu Hf Ta W Re
  Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm

# The LaTeX commands for a symbol.
latex: {
  "×": times cdot, "÷": div, "±": pm, "≤": le leq, "≥": ge geq, "≠": ne neq, π: pi, "∞": infty, α: alpha,
  β: beta, θ: theta, "%": "%", γ: gamma, δ: delta, Δ: Delta, ε: epsilon, η: eta, λ: lambda, μ: mu, ρ: rho,
  σ: sigma, τ: tau, φ: phi, ω: omega, "≈": approx, "∩": cap, "∪": cup, "∠": angle, "∑": sum, "∫": int,
  ν: nu, κ: kappa, χ: chi, ψ: psi,
}

# What may be attached to a number's counter: particles, and suffixes such as 쯤.
endings:
  은 는 이 가 을 를 과 와 의 에 도 만 로 으로 나 랑 란 야 요 라 다 며 고 면 죠 든 인 일 임 뿐 씩 쯤 째 당 간
  들 께 서 써 부터 까지 보다 처럼 만큼 마다 밖에 조차 마저 한테 에게 하고 대로 짜리 어치 가량 정도 이상 이하
  미만 초과 이내 동안 중 반 경 전 후 여 씩이나 때 라는 지만 니까

# The operators of arithmetic.
operators: {더하기: "+", 빼기: "-", 곱하기: "× * ⋅", 나누기: "÷ /", 플러스마이너스: ±}
