# What a Korean reviewer reads beside kobench's English. Model-written.
phrases:
  accept: 승인
  edit: 수정
  reject: 반려
  retake: 다시 녹음
  other_voice: 다른 목소리
  same_answer: 두 정답의 뜻이 같음
  written: 답을 적었음
  cannot_tell: 모르겠음
  unknown: 모름
  female: 여성
  male: 남성
  under_20: 20세 미만
  20_to_39: 20~39세
  40_to_59: 40~59세
  over_59: 60세 이상
  capital: 수도권
  gangwon: 강원
  chungcheong: 충청
  gyeongsang: 경상
  jeolla: 전라
  jeju: 제주
  quiet: 조용함
  moderate: 소음 보통
  noisy: 시끄러움
  # Why an item is here, and what goes with it.
  Spot check: 무작위 표본 검사입니다
  Source item: 원문 문항
  Rebuilt since its last review: 지난 검수 뒤에 다시 만들어졌습니다
  Reviewed before: 전에 검수한 문항입니다
  Earlier edit, set aside: 작성자가 글을 바꿔 반영하지 않은 이전 수정
  Adapted: 원문과 다른 것을 묻도록 바꾼 문항입니다
  Its audio passed the check: 음성 검사는 통과했지만 점수가 낮습니다
  The audio cannot be read: 음성 파일을 열 수 없습니다
  The source audio cannot be read: 원문 음성 파일을 열 수 없습니다
  "Earlier turn:": 이전 대화
  "Reply:": 답변
  "The recording says:": 녹음 내용
  "Sent as text:": 글로 함께 보내는 지시
  A fact is false on purpose: 일부러 사실을 바꿨습니다. 정답은 사실이 아니라 녹음을 따릅니다
  "Also right:": 함께 있으면 정답
  "Checked:": 자동으로 채점하는 조건
  "Answer:": 정답
  Reviewer: 검수자
  "Not applied:": 반영하지 못한 이유
  # Why a decision was not applied.
  the question is still in English: 질문이 아직 영어입니다
  the spoken form has no words: 읽는 형태에 글자가 없습니다
  the question has no words: 질문에 글자가 없습니다
  this item has no transcript: 고칠 전사문이 없는 문항입니다
  the audio is a recording: 사람이 녹음한 음성이라 다시 만들 수 없습니다
  options cannot be added: 보기를 새로 만들거나 모두 지울 수 없습니다
  the answer is empty: 정답이 비어 있습니다
  the answer is the true fact: 정답이 실제 사실과 같습니다. 정답은 녹음을 따라야 합니다
  the answer: 정답이 보기에 없습니다
  the option with the true fact: 실제 사실을 담은 보기는 제자리에 두어야 합니다
  the options must be one a line: 보기는 한 줄에 하나씩 A, B, C 순서로 써야 합니다
  there must be 2 to 26 options: 보기는 2~26개이고 빈 보기가 없어야 합니다
  two options are the same: 같은 보기가 둘 있습니다
  metadata lines are: "메타데이터는 `이름: 값` 형식으로 써야 합니다"
  a text ends in a digit: 끝에 붙은 숫자가 단축키로 보입니다
  it is marked edit: 수정이라고 했지만 바뀐 것이 없습니다
  it is marked accept, but is still in English: 승인이라고 했지만 아직 영어입니다
  it is marked accept, but has no audio: 승인이라고 했지만 음성이 없습니다
  it is marked accept, but fails: 승인이라고 했지만 아니요인 항목이 있습니다
  it is marked accept, but only one side's: 승인이라고 했지만 정답이 한쪽만 고쳐졌습니다
  the key is an estimate: 정답이 추정값인데, 검수자가 다르게 답했거나 답하지 못했습니다
  the arguments must keep their lines: 채점 조건은 줄을 그대로 두고 = 뒤만 고쳐야 합니다
  an argument cannot be scored: 채점할 수 없는 조건입니다
  an argument is empty: 채점 조건의 값이 비어 있습니다
  an argument must be a whole number: 채점 조건의 값은 정수여야 합니다
  # A sheet's columns, and what can be wrong with a row.
  id: 문항 번호입니다. 고치지 마세요
  why: 검수하는 이유
  source_context: 원문의 참고 사항
  source_question: 원문 질문
  source_options: 원문 보기
  source_answer: 원문 정답. 객관식 정답은 한쪽만 고쳐도 양쪽이 함께 바뀝니다
  source_arguments: 원문의 채점 조건
  arguments: 채점 조건. = 뒤만 고칩니다
  source_audio: 원문 음성
  audio: 음성
  transcript: 인식기가 들은 내용
  context: 참고 사항
  question: 질문
  spoken: 읽는 형태. 잘못 읽은 곳이 있을 때만 고칩니다
  said: 전사문
  options: 보기. 한 줄에 하나씩 씁니다
  answer: 정답
  metadata: 메타데이터
  decision: "판정: 승인, 수정, 반려, 다시 녹음, 다른 목소리, 같은 정답"
  reason: 사유나 메모
  recording: 직접 녹음한 파일의 이름. 이 파일과 같은 폴더에 둡니다
  reviewer: 검수자 이름
  task: 고치지 마세요
  The decision: 판정은 승인, 수정, 반려, 다시 녹음, 다른 목소리, 같은 정답 가운데 하나여야 합니다
  Several people review this item: 여러 사람이 검수하는 문항입니다. reviewer 열에 이름을 써 주세요
  An earlier row decides: 같은 문항을 다르게 판정한 행이 앞에 있습니다. 하나를 지워 주세요
  The `task` cell is empty: task 칸이 비었습니다. 받은 파일에서 다시 복사해 주세요
  Its `task` belongs to: task 칸이 다른 문항의 것입니다. 일부 열만 정렬하지 않았는지 확인해 주세요
  It says accept, but: 승인이라고 했지만 내용이 바뀌었습니다. 수정이라고 쓰거나 되돌려 주세요
  This text is too long for a cell: 칸에 다 들어가지 않아 잘린 글입니다. Label Studio에서 고쳐 주세요
  It has changed text but no decision: 내용이 바뀌었지만 판정이 없어 보류합니다
  Its recording cannot be used: 녹음 파일을 쓸 수 없습니다
  # Projects' titles, and the invitation.
  round 1: 검수
  round: 재심
  Make an account: 이 링크에서 계정을 만드세요
  Then begin at: 그다음 아래 링크에서 시작하세요. 지침은 화면 위의 Instructions 버튼에 있습니다
flags:
  other: 자동 검사에서 확인이 필요하다고 나왔습니다
  untranslated: 번역되지 않았습니다. 직접 번역해 주세요
  call_failed: 모델 호출이 실패했습니다
  ambiguous_reading: 읽는 법이 확실하지 않은 곳이 있습니다
  misheard: 음성 인식 결과가 글과 많이 다릅니다
  ending_missing: 마지막 낱말이 들리지 않습니다
  cut_off: 음성이 갑자기 끊깁니다
  silent: 소리가 나지 않습니다
  clipped: 소리가 너무 커서 찌그러집니다
  too_short: 글에 비해 음성이 너무 짧습니다
  too_long: 글에 비해 음성이 너무 깁니다
  long_silence: 중간에 긴 침묵이 있습니다
  numbers: 숫자가 원문과 다릅니다
  reading_differs: 고친 읽는 형태가 글과 다른 내용을 말합니다
  rejected_copy: 반려된 문항과 내용이 같습니다
  wrong_language: 한국어가 아닙니다
  negation: 부정 표현이 원문과 다릅니다
  bound: 이상, 이하 같은 범위가 원문과 다릅니다
  glossary: 용어집과 다른 표현을 썼습니다
  answer_leak: 질문에 정답이 드러납니다
  honorific_level: 높임 표현을 확인해 주세요
  empty: 빈 칸이 있습니다
  option_count: 보기의 개수가 원문과 다릅니다
  option_order: 보기의 순서가 바뀐 것 같습니다
  options_repeat: 같은 보기가 둘 있습니다
  constraint_argument: 지시문과 채점 조건이 맞지 않습니다
  constraint_bound: 지시문의 범위와 채점 조건이 맞지 않습니다
  constraint_invalid: 채점 조건이 올바르지 않습니다
  constraint_lost: 채점 조건에 쓰이는 말이 지워졌습니다
  answer_key: 정답이 원문과 맞지 않을 수 있습니다
  doubtful: 원문의 정답이 의심스럽습니다
  key_corrected: 원문의 정답을 고쳤습니다. 맞는지 확인해 주세요
  length: 길이가 원문과 많이 다릅니다
  unfaithful: 뜻이 원문과 다를 수 있습니다
  estimated_key: 정답이 추정값입니다
  fact_not_heard: 바꾼 사실이 음성에서 잘 들리지 않습니다
  nothing_to_say: 읽을 내용이 없습니다
  key_moved: 보기 순서가 바뀌었지만 정답은 그대로입니다
  new_clip: 새로 만든 음성입니다. 들어 보세요
  no_other_take: 이 목소리는 늘 똑같이 읽습니다. 읽는 형태를 고치거나 다른 목소리를 고르세요
  no_other_voice: 다른 목소리가 없습니다. 읽는 형태를 고치거나 직접 녹음해 주세요
  disputed: 검수자들의 판정이 다릅니다
  unusable: 반영할 수 없는 판정이 있습니다
  objected: 한 검수자가 반려하거나 고쳤고, 다른 검수자는 아직 보지 않았습니다
  pair_disagrees: 정답이 한쪽만 바뀌었습니다. 다른 쪽도 맞춰 주세요
  label_differs: 정답과 레이블 가운데 하나만 바뀌었습니다
