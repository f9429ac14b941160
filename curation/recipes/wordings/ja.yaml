# The wording of native questions in Japanese. It is model-written. The keys are those of `../kmmau.yaml`.
# There are none about words, since kobench cannot split Japanese into words.
questions:
  gender: [話している人の性別はどれですか。]
  age: [話している人の年齢層はどれですか。]
  dialect: [話している人の方言やなまりはどれですか。]
  number_of_speakers: [この音声で話している人は全部で何人ですか。]
  same_speaker: [二つの発話が順に流れます。話し手は同じ人ですか、別の人ですか。]
  speaker_counting: [何人かが交代で話します。話し手は全部で何人ですか。]
  turn_counting: [最初に話した人の番は、最初を含めて全部で何回ありますか。続けて話した分は一回と数えます。]
  speaker_order: [初めて話した順に話し手に番号を付けます。話した順番はどれですか。]
  emotion: [話している人の感情はどれですか。]
  sound_event: [聞こえる音はどれですか。]
  any_label: ["録音を聞いて、「{name}」に当てはまるものを選んでください。"]
labels:
  female: 女性
  male: 男性
  under_20: 19歳以下
  20_to_39: 20～39歳
  40_to_59: 40～59歳
  over_59: 60歳以上
  child: 子ども
  teenager: 十代
  young_adult: 青年
  middle_aged: 中年
  adult: 成人
  senior: 高齢者
  happy: 喜び
  sad: 悲しみ
  angry: 怒り
  afraid: 恐れ
  surprised: 驚き
  disgusted: 嫌悪
  neutral: 平静
  same: 同じ人
  different: 別の人
  people: "{n}人"
  times: "{n}回"
