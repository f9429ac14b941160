<!-- kobench reads the controls by name, and the choices by value. decoder="none" lets a player take a data: URL. -->
<View className="form">
  <Style>
    .columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(430px, 100%), 1fr)); gap: 0 24px; }
    .columns > div { min-width: 0; }
    .form :is(h3, h4, h5) { margin: 10px 0 2px !important; font-size: 14px; line-height: 20px; opacity: 0.7; }
    .form .lsf-richtext__container { white-space: pre-wrap; overflow-wrap: anywhere; }
    .form .lsf-text-area, .form .ant-form-item, .form .lsf-choices { margin-top: 0; margin-bottom: 4px; }
    .why { border-left: 4px solid #e69f00; padding-left: 10px; }
  </Style>
  <View className="why"><Text name="why" value="$why"/></View>
  <View className="columns">
    <View>
      <Header value="원문 · Source"/>
      <Text name="source_text" value="$source_text"/>
      <Header value="번역 음성 · Translated clip"/>
      <Audio name="audio" value="$audio" hotkey="q" decoder="none" height="24"/>
      <Header value="Whisper가 들은 내용 · What Whisper heard"/>
      <Text name="transcript" value="$transcript"/>
      <Header value="원문 음성 · Source clip"/>
      <Audio name="source_audio" value="$source_audio" hotkey="w" decoder="none" height="24"/>
    </View>
    <View>
      <Header value="번역문 · Translation"/>
      <TextArea name="question" toName="audio" value="$question" rows="2" maxSubmissions="1" editable="true" showSubmitButton="false"/>
      <Header value="읽는 형태 · Spoken form (edit only to fix a reading)"/>
      <TextArea name="spoken" toName="audio" value="$spoken" rows="2" maxSubmissions="1" editable="true" showSubmitButton="false"/>
      <Header value="보기 · Options (one a line)"/>
      <TextArea name="options" toName="audio" value="$options" rows="4" maxSubmissions="1" editable="true" showSubmitButton="false"/>
      <Header value="정답 · Answer (a letter, or one alias a line)"/>
      <TextArea name="answer" toName="audio" value="$answer" rows="2" maxSubmissions="1" editable="true" showSubmitButton="false"/>
      <Text name="context" value="$context"/>
    </View>
  </View>
  <Header value="판정 · Decision"/>
  <Choices name="decision" toName="audio" choice="single-radio" showInline="true" required="true"
           requiredMessage="판정을 고르세요. Choose accept, edit or reject.">
    <Choice value="accept" html="승인 accept" hotkey="1"/>
    <Choice value="edit" html="수정 edit" hotkey="2"/>
    <Choice value="reject" html="반려 reject" hotkey="3"/>
  </Choices>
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
