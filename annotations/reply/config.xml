<View className="form">
  <Style>
    .columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(300px, 1fr)); gap: 0 24px; }
    .columns > div { min-width: 0; }
    .form h5 { margin: 8px 0 2px !important; font-size: 12px; opacity: 0.7; }
    .why { border-left: 4px solid #e69f00; padding-left: 10px; }
  </Style>
  <View className="why"><Text name="why" value="$why"/></View>
  <View className="columns">
    <View>
      <Header value="질문 · Question" size="5"/>
      <Text name="question" value="$question"/>
      <Audio name="audio" value="$audio" hotkey="q" height="40"/>
      <Header value="모델의 답변 · The model's reply" size="5"/>
      <Text name="reply" value="$reply"/>
      <Audio name="reply_audio" value="$reply_audio" hotkey="w" height="40"/>
      <Header value="참고 정답 · Reference" size="5"/>
      <Text name="reference" value="$reference"/>
    </View>
    <View>
      <Header value="정답 여부 · Is the reply correct?" size="5"/>
      <Choices name="correct" toName="reply_audio" choice="single-radio" showInline="true">
        <Choice value="correct" html="맞음 correct" hotkey="y"/>
        <Choice value="incorrect" html="틀림 incorrect" hotkey="n"/>
      </Choices>
      <Header value="속도 조절 · Speed control" size="5"/>
      <Rating name="speed" toName="reply_audio" maxRating="5" hotkey="1"/>
      <Header value="억양 조절 · Accent control" size="5"/>
      <Rating name="accent" toName="reply_audio" maxRating="5" hotkey="2"/>
      <Header value="감정 표현 · Emotion control" size="5"/>
      <Rating name="emotion" toName="reply_audio" maxRating="5" hotkey="3"/>
      <Header value="공감 · Empathy" size="5"/>
      <Rating name="empathy" toName="reply_audio" maxRating="5" hotkey="4"/>
      <Header value="말투 조절 · Style control" size="5"/>
      <Rating name="style" toName="reply_audio" maxRating="5" hotkey="5"/>
      <TextArea name="comment" toName="reply_audio" rows="1" maxSubmissions="1" editable="true" placeholder="메모 · Comment"/>
    </View>
  </View>
</View>
