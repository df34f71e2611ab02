<?xml version="1.0" encoding="utf-8" ?>
<!-- A guard who breaks off to eat. -->
<FSM_Machine xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
  <FSMtype Probabilistic="YES">STACK_BASED</FSMtype>
  <FSMid>Guard</FSMid>
  <Fsm>
    <Callback>senses</Callback>
    <States>
      <State Initial="YES">
        <S_Name>watch</S_Name>
        <S_Action>look</S_Action>
        <S_inAction>NULL</S_inAction>
        <S_outAction>NULL</S_outAction>
        <S_Fsm></S_Fsm>
        <S_Priority>1</S_Priority>
      </State>
      <State Initial="NO">
        <S_Name>dine</S_Name>
        <S_Action>NULL</S_Action>
        <S_inAction>eat</S_inAction>
        <S_outAction>look</S_outAction>
        <S_Priority>2</S_Priority>
      </State>
    </States>
    <Transitions>
      <Transition>
        <T_Name>lunch</T_Name>
        <T_Origin>watch</T_Origin>
        <T_Destination>dine</T_Destination>
        <T_Action>shout</T_Action>
        <Probability>35.5</Probability>
        <Events>
          <Event><ID>bell</ID><Type>BASIC</Type></Event>
          <Event><ID>hungry</ID><Type>STACKABLE</Type></Event>
          <Event><ID>noon</ID><Type>BASIC</Type></Event>
        </Events>
      </Transition>
      <Transition>
        <T_Origin>dine</T_Origin>
        <T_Destination>watch</T_Destination>
        <Events><Event><ID>alarm</ID></Event></Events>
      </Transition>
    </Transitions>
  </Fsm>
</FSM_Machine>
