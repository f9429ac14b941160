<!-- kobench reads the controls by name and the choices by value, fills the boxes, and adds form.css.
     decoder=none lets a player take a data: URL. -->
<View className="form kobench">
  <View className="why"><Text name="why" value="$why"/></View>
  <View className="columns three">
    <View>
      <View className="field">
        <Header value="번역 음성 · Translated clip"/>
        <Audio name="audio" value="$audio" hotkey="q" decoder="none" height="16"/>
      </View>
      <View className="field">
        <Header value="인식기가 들은 내용 · What the recognizer heard"/>
        <Text name="transcript" value="$transcript"/>
      </View>
      <View className="field">
        <Header value="원문 음성 · Source clip"/>
        <Audio name="source_audio" value="$source_audio" hotkey="w" decoder="none" height="16"/>
      </View>
      <Text name="source_context" value="$source_context"/>
      <Text name="context" value="$context"/>
    </View>
    <View>
      <View className="field">
        <Header value="원문 · Source"/>
        <TextArea name="source_question" toName="audio" rows="2" editable="true" showSubmitButton="false" maxSubmissions="0"/>
      </View>
      <View className="field options">
        <Header value="원문 보기 · Source's options"/>
        <TextArea name="source_option_list" toName="audio" rows="1" editable="true" showSubmitButton="false" maxSubmissions="0"/>
      </View>
      <View className="field">
        <Header value="원문 정답 · Source's answer"/>
        <TextArea name="source_answer" toName="audio" rows="2" editable="true" showSubmitButton="false" maxSubmissions="0"/>
        <View className="key"><Choices name="source_key" toName="audio" value="$source_keys" choice="single-radio" showInline="true"/></View>
      </View>
      <View className="field">
        <Header value="원문 채점 조건 · Source's arguments"/>
        <TextArea name="source_arguments" toName="audio" rows="2" editable="true" showSubmitButton="false" maxSubmissions="0"/>
      </View>
    </View>
    <View>
      <View className="field">
        <Header value="번역문 · Translation"/>
        <TextArea name="question" toName="audio" rows="2" editable="true" showSubmitButton="false" maxSubmissions="1"/>
      </View>
      <View className="field">
        <Header value="읽는 형태 · Spoken form (edit only to fix a reading)"/>
        <TextArea name="spoken" toName="audio" rows="2" editable="true" showSubmitButton="false" maxSubmissions="0"/>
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
      <View className="field">
        <Header value="채점 조건 · Arguments that replies are checked against"/>
        <TextArea name="arguments" toName="audio" rows="2" editable="true" showSubmitButton="false" maxSubmissions="0"/>
      </View>
    </View>
  </View>
  <View className="decision">
    <Choices name="decision" toName="audio" value="$decisions" choice="single-radio" showInline="true" required="true"
             requiredMessage="판정을 고르세요. Choose a decision."/>
    <Choices name="reason" toName="audio" choice="multiple" showInline="true" required="true"
             visibleWhen="choice-selected" whenTagName="decision" whenChoiceValue="reject"
             requiredMessage="반려 사유를 고르세요. Choose a reason.">
      <Choice value="mistranslation" html="오역 mistranslation" hotkey="4"/>
      <Choice value="wrong_answer" html="정답 오류 wrong answer" hotkey="5"/>
      <Choice value="bad_audio" html="음성 불량 bad audio" hotkey="6"/>
      <Choice value="untranslatable" html="번역 불가 untranslatable" hotkey="7"/>
      <Choice value="other" html="기타 other" hotkey="8"/>
    </Choices>
    <TextArea name="comment" toName="audio" rows="1" maxSubmissions="1" editable="true" placeholder="메모 · Comment"/>
  </View>
</View>
