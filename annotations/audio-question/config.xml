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
      <Header value="음성 · Clip"/>
      <Audio name="audio" value="$audio" hotkey="q" decoder="none" height="24"/>
      <Text name="context" value="$context"/>
      <Text name="transcript" value="$transcript"/>
      <Header value="음성을 듣고 답할 수 있나요? · Answerable from the clip?"/>
      <Choices name="answerable" toName="audio" choice="single-radio" showInline="true">
        <Choice value="yes" html="예 yes" hotkey="a"/>
        <Choice value="no" html="아니요 no" hotkey="s"/>
      </Choices>
      <Header value="정답이 맞나요? · Is the key right?"/>
      <Choices name="key_right" toName="audio" choice="single-radio" showInline="true">
        <Choice value="yes" html="예 yes" hotkey="d"/>
        <Choice value="no" html="아니요 no" hotkey="f"/>
      </Choices>
      <Header value="메타데이터가 맞나요? · Are the metadata right?"/>
      <Choices name="metadata_right" toName="audio" choice="single-radio" showInline="true">
        <Choice value="yes" html="예 yes" hotkey="z"/>
        <Choice value="no" html="아니요 no" hotkey="x"/>
      </Choices>
    </View>
    <View>
      <Header value="질문 · Question"/>
      <TextArea name="question" toName="audio" value="$question" rows="2" maxSubmissions="1" editable="true" showSubmitButton="false"/>
      <Header value="보기 · Options (one a line)"/>
      <TextArea name="options" toName="audio" value="$options" rows="4" maxSubmissions="1" editable="true" showSubmitButton="false"/>
      <Header value="정답 · Answer (a letter, or one alias a line)"/>
      <TextArea name="answer" toName="audio" value="$answer" rows="2" maxSubmissions="1" editable="true" showSubmitButton="false"/>
      <Header value="메타데이터 · Metadata (name: value)"/>
      <TextArea name="metadata" toName="audio" value="$metadata" rows="3" maxSubmissions="1" editable="true" showSubmitButton="false"/>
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
    <Choice value="unanswerable" html="답할 수 없음 unanswerable" hotkey="4"/>
    <Choice value="wrong_answer" html="정답 오류 wrong answer" hotkey="5"/>
    <Choice value="bad_audio" html="음성 불량 bad audio" hotkey="6"/>
    <Choice value="needs_no_audio" html="듣지 않아도 풀림 needs no audio" hotkey="7"/>
    <Choice value="other" html="기타 other" hotkey="8"/>
  </Choices>
  <TextArea name="comment" toName="audio" rows="1" maxSubmissions="1" editable="true" placeholder="메모 · Comment"/>
</View>
