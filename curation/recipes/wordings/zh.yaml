# The wording of native questions in Chinese. It is model-written. The keys are those of `../kmmau.yaml`.
# There are none about words, since kobench cannot split Chinese into words.
questions:
  gender: [说话人的性别是什么？]
  age: [说话人属于哪个年龄段？]
  dialect: [说话人带有哪种口音或方言？]
  number_of_speakers: [这段录音里一共有几个人说话？]
  same_speaker: [你会先后听到两段话。它们是同一个人说的，还是不同的人说的？]
  speaker_counting: [几个人轮流说话。一共有几位说话人？]
  turn_counting: [最先开口的人一共发言几次？连续说的话算作一次。]
  speaker_order: [按第一次开口的先后给说话人编号。他们的发言顺序是哪一个？]
  emotion: [说话人表现出哪种情绪？]
  sound_event: [这是什么声音？]
  any_label: ["请听录音，选出与“{name}”相符的一项。"]
labels:
  female: 女性
  male: 男性
  under_20: 19岁及以下
  20_to_39: 20至39岁
  40_to_59: 40至59岁
  over_59: 60岁及以上
  child: 儿童
  teenager: 青少年
  young_adult: 青年
  middle_aged: 中年
  adult: 成年人
  senior: 老年人
  happy: 高兴
  sad: 悲伤
  angry: 生气
  afraid: 害怕
  surprised: 惊讶
  disgusted: 厌恶
  neutral: 平静
  same: 同一个人
  different: 不同的人
  people: "{n}人"
  times: "{n}次"
