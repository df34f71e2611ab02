<?xml version="1.0" encoding="UTF-8"?>
<zone>
  <name>Tavern</name>
  <isCustomLogin>true</isCustomLogin>
  <isForceLogout>true</isForceLogout>
  <isEncrypted>true</isEncrypted>
  <applyWordsFilterToUserName>true</applyWordsFilterToUserName>
  <applyWordsFilterToPrivateMessages>false</applyWordsFilterToPrivateMessages>
  <maxUsers>2500</maxUsers>
  <maxRooms>300</maxRooms>
  <maxRoomsCreatedPerUser>2</maxRoomsCreatedPerUser>
  <maxUserVariablesAllowed>12</maxUserVariablesAllowed>
  <userCountChangeUpdateInterval>750</userCountChangeUpdateInterval>
  <userReconnectionSeconds>45</userReconnectionSeconds>
  <overrideMaxUserIdleTime>900</overrideMaxUserIdleTime>
  <allowGuestUsers>true</allowGuestUsers>
  <allowInvitationsOnlyForBuddies>true</allowInvitationsOnlyForBuddies>
  <guestUserNamePrefix>Stranger#</guestUserNamePrefix>
  <publicRoomGroups>default, games</publicRoomGroups>
  <defaultPlayerIdGeneratorClass></defaultPlayerIdGeneratorClass>
  <wordsFilter active="true">
    <useWarnings>true</useWarnings>
    <warningsBeforeKick>4</warningsBeforeKick>
    <kicksBeforeBan>1</kicksBeforeBan>
    <kicksBeforeBanMinutes>30</kicksBeforeBanMinutes>
    <banDuration>720</banDuration>
    <banMode>NAME</banMode>
    <wordsFile>config/words.txt</wordsFile>
    <filterMode>BLACKLIST</filterMode>
  </wordsFilter>
  <floodFilter active="true">
    <maxFloodingAttempts>6</maxFloodingAttempts>
  </floodFilter>
  <rooms>
    <room>
      <name>The Café</name>
      <groupId>default</groupId>
      <password></password>
      <maxUsers>40</maxUsers>
      <maxSpectators>0</maxSpectators>
      <isDynamic>false</isDynamic>
      <isGame>false</isGame>
      <isHidden>false</isHidden>
      <autoRemoveMode>DEFAULT</autoRemoveMode>
      <permissions>
        <flags>PUBLIC_MESSAGES</flags>
      </permissions>
      <badWordsFilter isActive="true"/>
      <roomVariables>
        <variable>
          <name>topic</name>
          <type>STRING</type>
          <value>Ale &amp; "pies"</value>
          <isPrivate>true</isPrivate>
          <isPersistent>true</isPersistent>
          <isGlobal>true</isGlobal>
          <isHidden>false</isHidden>
        </variable>
        <variable>
          <name>menu</name>
          <type>OBJECT</type>
          <value>{"ale": 2.5, "pies": ["eel", "plum"], "soup": null}</value>
        </variable>
        <variable>
          <name>till</name>
          <type>INT</type>
          <value>120</value>
          <isGlobal>true</isGlobal>
          <isHidden>true</isHidden>
        </variable>
      </roomVariables>
      <extension>
        <name></name>
        <type>JAVA</type>
        <file></file>
        <reloadMode>AUTO</reloadMode>
      </extension>
    </room>
    <room>
      <name>Darts #1</name>
      <groupId>games</groupId>
      <password>bullseye</password>
      <maxUsers>2</maxUsers>
      <maxSpectators>8</maxSpectators>
      <isGame>true</isGame>
      <isHidden>true</isHidden>
      <allowOwnerInvitation>true</allowOwnerInvitation>
      <badWordsFilter isActive="true"/>
      <extension>
        <name>darts</name>
        <type>JAVA</type>
        <file>inn.games.Darts</file>
      </extension>
    </room>
    <room>
      <name>Yard</name>
      <groupId>default</groupId>
      <mmoSettings>
        <isActive>true</isActive>
        <defaultAOI>30,40,0</defaultAOI>
        <userMaxLimboSeconds>50</userMaxLimboSeconds>
      </mmoSettings>
    </room>
  </rooms>
  <disabledSystemEvents/>
  <privilegeManager active="true">
    <profiles class="java.util.Arrays$ArrayList">
      <a class="com.smartfoxserver.v2.config.ZoneSettings$PermissionProfile-array">
        <profile id="0">
          <name>Guest</name>
          <deniedRequests>
            <string>CreateRoom</string>
            <string>ObjectMessage</string>
            <string>ModeratorMessage</string>
          </deniedRequests>
          <permissionFlags/>
        </profile>
        <profile id="1">
          <name>Standard</name>
          <deniedRequests/>
          <permissionFlags>
            <string>ExtensionCalls</string>
          </permissionFlags>
        </profile>
        <profile id="2">
          <name>Moderator</name>
          <deniedRequests>
            <string>BanUser</string>
          </deniedRequests>
          <permissionFlags>
            <string>ExtensionCalls</string>
            <string>SuperUser</string>
          </permissionFlags>
        </profile>
        <profile id="7">
          <name>Patron</name>
          <deniedRequests/>
        </profile>
      </a>
    </profiles>
  </privilegeManager>
  <extension>
    <name>tavern</name>
    <type>JAVA</type>
    <file>inn.Tavern</file>
    <reloadMode>MANUAL</reloadMode>
  </extension>
  <buddyList active="true">
    <maxItemsPerList>150</maxItemsPerList>
    <buddyStates>
      <string>Thirsty</string>
    </buddyStates>
  </buddyList>
  <databaseManager active="true">
    <driverName>org.postgresql.Driver</driverName>
    <connectionString>jdbc:postgresql://db.example/inn?password=cellar-key</connectionString>
    <userName>landlord</userName>
    <password>cellar-key</password>
  </databaseManager>
</zone>
