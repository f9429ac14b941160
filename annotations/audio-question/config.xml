<!-- kobench reads the controls by name and the choices by value, fills the boxes, and adds form.css.
     decoder=none lets a player take a data: URL. -->
<View className="form kobench">
  <View className="columns">
    <View>
      <View className="field">
        <Header value="음성 · Clip"/>
        <Audio name="audio" value="$audio" hotkey="q" decoder="none" height="16"/>
      </View>
      <View visibleWhen="choice-unselected" whenTagName="own"><Text name="asked" value="$asked"/></View>
      <View className="field">
        <Header value="먼저 직접 답해 보세요 · Your own answer first"/>
        <View className="written"><TextArea name="own_answer" toName="audio" rows="1" maxSubmissions="1" editable="true"/></View>
        <Choices name="own" toName="audio" value="$own_answers" choice="single-radio" showInline="true" required="true"
                 requiredMessage="먼저 직접 답해 주세요. Give your own answer first."/>
      </View>
      <View visibleWhen="choice-selected" whenTagName="own">
      <View className="why"><Text name="why" value="$why"/></View>
      <View className="field">
        <Header value="전사문 · Transcript"/>
        <TextArea name="said" toName="audio" rows="3" editable="true" showSubmitButton="false" maxSubmissions="0"/>
      </View>
      <Text name="context" value="$context"/>
      <Text name="transcript" value="$transcript"/>
      </View>
    </View>
    <View visibleWhen="choice-selected" whenTagName="own">
      <View className="field">
        <Header value="질문 · Question"/>
        <TextArea name="question" toName="audio" rows="2" editable="true" showSubmitButton="false" maxSubmissions="0"/>
      </View>
      <View className="field options">
        <Header value="보기 · Options"/>
        <TextArea name="option_list" toName="audio" rows="1" editable="true" showSubmitButton="false" maxSubmissions="0"/>
      </View>
      <View className="field">
        <Header value="정답 · Answer"/>
        <TextArea name="answer" toName="audio" rows="2" editable="true" showSubmitButton="false" maxSubmissions="0"/>
        <View className="key"><Choices name="key" toName="audio" value="$keys" choice="single-radio" showInline="true"/></View>
      </View>
      <View className="lists">
        <View><Header value="성별 · Gender"/><Choices name="gender" toName="audio" value="$gender_list" layout="select"/></View>
        <View><Header value="나이 · Age"/><Choices name="age" toName="audio" value="$age_list" layout="select"/></View>
        <View><Header value="방언 · Dialect"/><Choices name="dialect" toName="audio" value="$dialect_list" layout="select"/></View>
        <View><Header value="높임 · Honorific"/><Choices name="honorific" toName="audio" value="$honorific_list" layout="select"/></View>
        <View><Header value="소음 · Noise"/><Choices name="noise" toName="audio" value="$noise_list" layout="select"/></View>
      </View>
    </View>
  </View>
  <View className="decision" visibleWhen="choice-selected" whenTagName="own">
    <Choices name="decision" toName="audio" value="$decisions" choice="single-radio" showInline="true" required="true"
             requiredMessage="판정을 고르세요. Choose a decision."/>
    <Choices name="reason" toName="audio" choice="multiple" showInline="true" required="true"
             visibleWhen="choice-selected" whenTagName="decision" whenChoiceValue="reject"
             requiredMessage="반려 사유를 고르세요. Choose a reason.">
      <Choice value="unanswerable" html="답할 수 없음 unanswerable" hotkey="4"/>
      <Choice value="wrong_answer" html="정답 오류 wrong answer" hotkey="5"/>
      <Choice value="bad_audio" html="음성 불량 bad audio" hotkey="6"/>
      <Choice value="needs_no_audio" html="듣지 않아도 풀림 needs no audio" hotkey="7"/>
      <Choice value="other" html="기타 other" hotkey="8"/>
    </Choices>
    <TextArea name="comment" toName="audio" rows="1" maxSubmissions="1" editable="true" placeholder="메모 · Comment"/>
  </View>
</View>
