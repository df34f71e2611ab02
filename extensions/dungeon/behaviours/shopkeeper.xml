<?xml version="1.0" encoding="utf-8"?>
<!-- Deterministic: the same event in the same state always has the same result.
     This one is in the XML of the GAI asset for Unity, which loads as it is. -->
<FSM_Machine>
  <FSMtype Probabilistic="NO">CLASSIC</FSMtype>
  <FSMid>shopkeeper</FSMid>
  <Fsm>
    <Callback>shopkeeper_senses</Callback>
    <States>
      <State Initial="YES">
        <S_Name>sweep</S_Name>
        <S_Action>NULL</S_Action>
      </State>
      <State Initial="NO">
        <S_Name>greet</S_Name>
        <S_Action>NULL</S_Action>
      </State>
      <State Initial="NO">
        <S_Name>sell</S_Name>
        <S_Action>shopkeeper_sell</S_Action>
      </State>
    </States>
    <Transitions>
      <Transition>
        <T_Name>welcome</T_Name>
        <T_Origin>sweep</T_Origin>
        <T_Destination>greet</T_Destination>
        <Events>
          <Event><ID>visitor</ID><Type>BASIC</Type></Event>
          <Event><ID>buyer</ID><Type>BASIC</Type></Event>
        </Events>
      </Transition>
      <Transition>
        <T_Name>serve</T_Name>
        <T_Origin>greet</T_Origin>
        <T_Destination>sell</T_Destination>
        <Events>
          <Event><ID>buyer</ID><Type>BASIC</Type></Event>
        </Events>
      </Transition>
      <Transition>
        <T_Name>thank</T_Name>
        <T_Origin>sell</T_Origin>
        <T_Destination>greet</T_Destination>
        <Events>
          <Event><ID>visitor</ID><Type>BASIC</Type></Event>
          <Event><ID>nobody</ID><Type>BASIC</Type></Event>
        </Events>
      </Transition>
      <Transition>
        <T_Name>see_off</T_Name>
        <T_Origin>greet</T_Origin>
        <T_Destination>sweep</T_Destination>
        <Events>
          <Event><ID>nobody</ID><Type>BASIC</Type></Event>
        </Events>
      </Transition>
    </Transitions>
  </Fsm>
</FSM_Machine>
